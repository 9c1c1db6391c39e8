"""The API against its own OpenAPI description. benchmarks/service/fuzz.py runs many more cases."""

import numpy as np
import pytest
from scipy import ndimage

from tests.support.fuzzing import fuzz
from tests.support.http import succeeded, upload


@pytest.fixture
def image_id(http):
    field = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(64, 64)), 2)
    return upload(http, (field > 0).astype(np.uint8))["id"]


def test_schemathesis_finds_no_5xx_and_no_answer_outside_the_schema(service, http, image_id):
    job = succeeded(http, http.post("/v1/descriptions", json={"image_id": image_id}))

    statuses, failures = fuzz(service.url, http, {"image": image_id, "job": job["id"]}, examples=8)

    assert failures == []
    assert statuses[200] and statuses[404] and statuses[422]


def test_every_json_request_has_an_example(http):
    schema = http.get("/openapi.json").json()
    bodies = [
        operation["requestBody"]["content"].get("application/json")
        for operations in schema["paths"].values()
        for operation in operations.values()
        if "requestBody" in operation
    ]
    names = [body["schema"]["$ref"].rpartition("/")[2] for body in bodies if body]

    assert names
    assert [name for name in names if not schema["components"]["schemas"][name].get("examples")] == []
