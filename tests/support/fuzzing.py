"""Schemathesis over every operation, with real ids mixed in so that requests get past the 404."""

from collections import Counter

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


def fuzz(url, http, ids, examples):
    """Return how often each status came, and the failures. `ids` maps a kind to a real id.

    Accepted jobs are cancelled at once, as they may ask for hours of work.
    """
    statuses, failures = Counter(), []
    operations = [
        result.ok() for result in schemathesis.openapi.from_url(f"{url}/openapi.json").get_all_operations()
    ]
    for operation in sorted(operations, key=lambda operation: operation.method == "delete"):
        modes = st.one_of(
            [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]
        )

        @settings(
            max_examples=examples,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(modes, st.booleans())
        def check(case, keep_ids):
            if not keep_ids:
                _use_real_ids(case, ids)
            response = case.call(timeout=120)
            statuses[response.status_code] += 1
            if response.status_code == 202:
                http.post(f"/v1/jobs/{response.json()['id']}/cancel")
            try:
                case.validate_response(response, checks=CHECKS)
            except schemathesis.errors.FailureGroup as group:
                failures.append(f"{case.operation.label}: {group.message}")

        check()
    return statuses, failures


def _use_real_ids(case, ids):
    kind = case.operation.path.split("/")[2].removesuffix("s") if case.path_parameters else None
    for name in case.path_parameters or ():
        if name.endswith("id") and kind in ids:
            case.path_parameters[name] = ids[kind]
    _replace_ids(case.body, ids)


def _replace_ids(value, ids):
    if isinstance(value, dict):
        for name, item in value.items():
            if name.endswith("_id") and isinstance(item, str):
                value[name] = ids.get(name.removesuffix("_id"), ids["image"])
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _replace_ids(item, ids)
