"""Steps that most tests of the API take."""

import io
import time

import numpy as np


def finished(http, job, seconds=400):
    """Wait for a job, given as the response that made it, as its JSON or by id."""
    if hasattr(job, "status_code"):
        assert job.status_code == 202, job.text
        job = job.json()
    job_id = job if isinstance(job, str) else job["id"]
    deadline = time.monotonic() + seconds
    while True:
        job = http.get(f"/v1/jobs/{job_id}", params={"wait": 30}).raise_for_status().json()
        if job["state"] not in ("queued", "running"):
            return job
        assert time.monotonic() < deadline, job


def succeeded(http, job):
    job = finished(http, job)
    assert job["state"] == "succeeded", job["error"]
    return job


def artifact(http, job, name):
    return http.get(f"/v1/jobs/{job['id']}/artifacts/{name}").raise_for_status().content


def upload(http, image, **form):
    """Post an image, given as a file's bytes or as an array."""
    if isinstance(image, np.ndarray):
        buffer = io.BytesIO()
        np.save(buffer, image)
        image = buffer.getvalue()
    response = http.post("/v1/images", files={"file": ("image", image)}, data=form)
    assert response.status_code == 201, response.text
    return response.json()


def problem(response, status):
    """Check that a response is a problem document with this status, and return its detail."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()["detail"]
