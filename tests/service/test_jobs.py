"""The job suite. Every test runs on the laptop and on the cluster set-up."""

import hashlib
import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.deployments import stored_keys
from tests.support.http import artifact, finished, problem, succeeded
from tests.support.service import eventually


def note(http, text=b"a note"):
    return http.post("/v1/notes", files={"file": text}).raise_for_status().json()["id"]


def hashes(job):
    return {item["name"]: item["sha256"] for item in job["artifacts"]}


def test_a_job_runs_and_its_artifacts_download(lab):
    response = lab.http.post("/v1/probes", json={"size": 7_000_000})
    job = succeeded(lab.http, response)

    assert response.headers["location"] == f"/v1/jobs/{job['id']}"
    assert (job["progress"], job["attempts"], job["error"]) == (1, 1, None)
    assert job["created_at"] <= job["started_at"] <= job["finished_at"]
    (listed,) = job["artifacts"]
    content = lab.http.get(listed["url"]).content
    assert (len(content), hashlib.sha256(content).hexdigest()) == (7_000_000, listed["sha256"])
    archive = zipfile.ZipFile(io.BytesIO(lab.http.get(f"/v1/jobs/{job['id']}/archive").content))
    assert archive.read("data.bin") == content


def test_a_result_records_what_it_takes_to_repeat_it(lab):
    note_id = note(lab.http)
    first = succeeded(lab.http, lab.post(note_id=note_id))
    provenance = first["result"]["provenance"]

    assert provenance["inputs"] == {note_id: {"text": hashlib.sha256(b"a note").hexdigest()}}
    assert {"mesoforge", "tensorflow", "numpy"} <= set(provenance["versions"])
    assert hashes(succeeded(lab.http, lab.post(**provenance["options"]))) == hashes(first)
    assert hashes(succeeded(lab.http, lab.post(note_id=note_id))) != hashes(first)


def test_a_running_job_shows_progress_and_no_artifacts(lab, gate):
    job = lab.post(gate=gate.path)
    (pid,) = gate.holders()
    eventually(lambda: lab.get(job)["progress"] == 0.5)

    running = lab.http.get(f"/v1/jobs/{job['id']}?wait=0.1").json()
    assert (running["state"], running["stage"], running["artifacts"]) == ("running", f"held by {pid}", [])
    assert "running" in problem(lab.http.get(f"/v1/jobs/{job['id']}/artifacts/data.bin"), 404)
    assert "Cancel it" in problem(lab.http.delete(f"/v1/jobs/{job['id']}"), 409)


def test_cancelling_frees_the_worker_and_its_files(lab, gate):
    running = [lab.post(gate=gate.path) for _ in range(2)]
    pids = gate.holders(2)
    queued = lab.post()

    for job in [queued, *running]:
        assert lab.http.post(f"/v1/jobs/{job['id']}/cancel").json()["state"] == "cancelled"

    assert succeeded(lab.http, lab.post())["result"]["pid"] in pids
    assert lab.get(queued)["started_at"] is None
    eventually(lambda: not stored_keys(lab.deployment, f"jobs/{running[0]['id']}"))


def test_a_cancelled_job_that_never_looks_loses_its_process(lab, gate):
    job = lab.post(gate=gate.path, deaf=True)
    (pid,) = gate.holders()
    lab.http.post(f"/v1/jobs/{job['id']}/cancel")

    eventually(lambda: not psutil.pid_exists(pid))
    assert lab.get(job)["state"] == "cancelled"


def test_cancelling_a_finished_job_changes_nothing(lab):
    job = succeeded(lab.http, lab.post())
    assert lab.http.post(f"/v1/jobs/{job['id']}/cancel").json() == job


def test_short_jobs_do_not_wait_behind_long_ones(lab, gate):
    long = [lab.post(gate=gate.path) for _ in range(3)]
    gate.holders(2)

    succeeded(lab.http, lab.post(queue="short"))
    assert lab.get(long[2])["state"] == "queued"


@pytest.mark.parametrize(
    ("ending", "status", "cause"),
    [
        ("bad input", 422, "one phase only"),
        ("no weights", 503, "cannot be downloaded"),
        ("bug", 500, "ZeroDivisionError"),
    ],
)
@pytest.mark.parametrize("parts", [None, 3])
def test_a_failure_names_its_cause_and_leaves_nothing(lab, ending, status, cause, parts):
    notes = lab.http.get("/v1/notes").json()
    job = finished(lab.http, lab.post(ending=ending, parts=parts, make_note=True))

    assert (job["state"], job["error"]["status"], job["artifacts"]) == ("failed", status, [])
    assert cause in job["error"]["detail"]
    assert lab.http.get("/v1/notes").json() == notes


def test_parts_spread_over_workers_with_the_same_output_as_on_one(lab, gate, tmp_path):
    spread = lab.post(parts=5, seed=1, make_note=True, gate=gate.path)
    pids = gate.holders(2)
    eventually(lambda: lab.get(spread)["progress"] == pytest.approx(0.2 + 0.6 * 2 * 0.5 / 5))
    gate.open()
    spread = succeeded(lab.http, spread)
    blocker = lab.post(gate=str(tmp_path / "other"))
    eventually(lambda: lab.get(blocker)["state"] == "running")
    alone = succeeded(lab.http, lab.post(parts=5, seed=1, make_note=True))
    lab.http.post(f"/v1/jobs/{blocker['id']}/cancel")

    assert {part["pid"] for part in spread["result"]["parts"]} == set(pids)
    assert len({part["pid"] for part in alone["result"]["parts"]}) == 1
    assert [part["index"] for part in spread["result"]["parts"]] == list(range(5))
    assert hashes(spread) == hashes(alone)
    assert list(hashes(spread)) == ["note.txt", *(f"part-{index}.bin" for index in range(5))]
    assert lab.http.get(f"/v1/notes/{spread['result']['note_id']}").status_code == 200
    eventually(lambda: len(stored_keys(lab.deployment, f"jobs/{spread['id']}")) == 6)


def test_a_split_into_no_parts_is_still_gathered(lab):
    assert succeeded(lab.http, lab.post(parts=0))["result"]["parts"] == []


def test_lists_page_newest_first_and_filter(lab):
    ids = [succeeded(lab.http, lab.post(parts=2))["id"] for _ in range(4)]
    failed = finished(lab.http, lab.post(ending="bad input"))["id"]

    first = lab.http.get("/v1/jobs", params={"limit": 3}).json()
    second = lab.http.get("/v1/jobs", params={"limit": 2, "cursor": first["next"]}).json()
    assert [job["id"] for job in first["items"] + second["items"]] == [failed, *reversed(ids)]
    assert lab.http.get("/v1/jobs?state=succeeded&limit=1").json()["items"][0]["id"] == ids[-1]
    assert lab.http.get("/v1/jobs?kind=other").json() == {"items": [], "next": None}


def test_deleting_frees_files_and_quota(lab):
    def stored_bytes():
        return lab.http.get("/v1/account").json()["stored_bytes"]

    eventually(lambda: lab.http.get("/v1/account").json()["unfinished_jobs"] == 0)
    before = stored_bytes()
    note_id, job = note(lab.http, b"x" * 50), succeeded(lab.http, lab.post(size=1000))
    assert stored_bytes() == before + 1050

    for path, prefix in ((f"notes/{note_id}", f"resources/{note_id}"), (f"jobs/{job['id']}",) * 2):
        assert stored_keys(lab.deployment, prefix)
        assert lab.http.delete(f"/v1/{path}").status_code == 204
        assert not stored_keys(lab.deployment, prefix)
        problem(lab.http.get(f"/v1/{path}"), 404)
        problem(lab.http.delete(f"/v1/{path}"), 404)
    assert stored_bytes() == before


def test_deleting_a_resource_does_not_break_the_job_that_uses_it(lab, gate):
    note_id = note(lab.http)
    job = lab.post(note_id=note_id, gate=gate.path)

    assert lab.http.delete(f"/v1/notes/{note_id}").status_code == 204
    problem(lab.http.post("/v1/probes", json={"note_id": note_id}), 404)
    gate.open()
    assert artifact(lab.http, succeeded(lab.http, job), "note.txt") == b"a note"
    eventually(lambda: not stored_keys(lab.deployment, f"resources/{note_id}"))


def test_files_sent_with_a_job_go_when_it_ends(lab):
    def post(content):
        return lab.http.post(
            "/v1/probes/with-file", files={"file": content}, headers={"Idempotency-Key": "f"}
        )

    job = succeeded(lab.http, post(b"sent along"))

    assert artifact(lab.http, job, "note.txt") == b"sent along"
    assert post(b"sent along").json()["id"] == job["id"]
    problem(post(b"another file"), 422)
    eventually(lambda: not [key for key in stored_keys(lab.deployment, "resources") if "upload" in key])


def test_an_idempotency_key_makes_one_job_however_often_it_is_sent(lab):
    def post(size):
        return lab.http.post("/v1/probes", json={"size": size}, headers={"Idempotency-Key": "run 1"})

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(post, [5] * 8))

    assert {answer.status_code for answer in answers} == {202}
    assert len({answer.json()["id"] for answer in answers}) == 1
    assert "different request" in problem(post(6), 422)


@pytest.mark.parametrize("identifier", ["nothing", "%00", "job_" + "0" * 26, "%27%20OR%201=1"])
def test_an_unknown_id_is_a_404(lab, identifier):
    problem(lab.http.get(f"/v1/jobs/{identifier}"), 404)
    problem(lab.http.post(f"/v1/jobs/{identifier}/cancel"), 404)
    problem(lab.http.delete(f"/v1/notes/{identifier}"), 404)


def test_logs_are_json_and_tie_a_job_to_its_request(lab):
    response = lab.http.post("/v1/probes", json={}, headers={"X-Request-ID": "run-42"})
    job = succeeded(lab.http, response)

    def messages():
        entries = [json.loads(line) for line in lab.deployment.logs().splitlines()]
        ours = [entry for entry in entries if entry.get("request_id") == "run-42"]
        return {entry["message"] for entry in ours if entry.get("job_id") == job["id"]}

    assert response.headers["x-request-id"] == "run-42"
    eventually(lambda: messages() == {"Job accepted", "Step started", "Step ended"})


def test_metrics_count_jobs_workers_and_requests(lab):
    succeeded(lab.http, lab.post())
    families = text_string_to_metric_families(lab.http.get("/metrics").text)
    values = {(s.name, *sorted(s.labels.values())): s.value for family in families for s in family.samples}

    assert values["mesoforge_jobs", "probe", "succeeded"] >= 1
    assert values["mesoforge_workers", "long", "ready"] == 2
    assert values["mesoforge_http_request_seconds_count", "/v1/jobs/{id}", "200", "GET"] >= 1
