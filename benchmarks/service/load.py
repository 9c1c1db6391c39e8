"""Status throughput beside a bare route, listing among 100,000 jobs, and the delay that the queue adds.

python -m benchmarks.service.load
"""

import asyncio
import re
import statistics
import sys
import time
from collections import Counter

import httpx
import uvloop
from sqlalchemy import insert, select

from benchmarks.service.setups import arguments, reconstruct, setup, train, verdict
from store.database import Database
from store.tables import jobs
from tests.support.deployments import PROBE
from tests.support.http import succeeded
from tests.support.service import Process, environment, eventually, free_port, run_command

CLIENTS, ROUNDS = 200, 3


async def poll(port, path, key, seconds):
    """Clients on raw sockets, since an HTTP library would use more processor than the server."""
    request = f"GET {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n\r\n".encode()
    statuses, started = Counter(), time.perf_counter()

    async def client():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while time.perf_counter() < started + seconds:
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            statuses[int(head[9:12])] += 1
        writer.close()

    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return statuses, statuses.total() / (time.perf_counter() - started)


def database_url(running):
    if running.servers is None:
        return f"sqlite:///{running.settings['data_dir']}/mesoforge.sqlite"
    return running.settings["MESOFORGE_DATABASE_URL"].replace("@", f":{running.settings['PGPASSWORD']}@")


def status_throughput(running, api, http, key, generator_id, seconds):
    busy = reconstruct(http, generator_id=generator_id, count=1000, shape=[512, 512]).json()["id"]
    path, ports = f"/v1/jobs/{busy}", {"ours": httpx.URL(api.url).port, "bare": free_port()}
    command = [sys.executable, "-m", "benchmarks.service.bare", database_url(running), ports["bare"]]
    bare = Process(command, running.folder / "bare.txt", env=environment())
    try:
        bare.wait_until(lambda: httpx.get(f"http://127.0.0.1:{ports['bare']}{path}").is_success)
        eventually(lambda: running.logs().count(f'"step_id": "{busy}-') >= 2)
        statuses, rates = Counter(), {name: [] for name in ports}
        for name in list(ports) * ROUNDS:
            seen, rate = uvloop.run(poll(ports[name], path, key, seconds))
            rates[name].append(rate)
            statuses += seen if name == "ours" else Counter()
        statuses += uvloop.run(poll(ports["ours"], f"{path}?wait=1", key, seconds))[0]
    finally:
        bare.kill()
    assert http.get(path).json()["state"] == "running", "the workers were not busy throughout"
    http.post(f"{path}/cancel")
    ours, yardstick = (statistics.median(rates[name]) for name in ports)
    print(
        f"  {CLIENTS} clients, workers busy: statuses {dict(statuses)}  [{verdict(set(statuses) == {200})}]"
    )
    ratio = ours / yardstick
    print(
        f"  status: {ours:.0f}/s, bare route {yardstick:.0f}/s, ratio {ratio:.2f}  [{verdict(ratio >= 0.5)}]"
    )


def median_ms(action, repeats):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times)


def listing(running, http, job_id):
    """The pages hold copies of a real job. The older rows behind them have no result, to save disk."""
    database = Database(database_url(running))
    real = dict(database.first(select(jobs).where(jobs.c.id == job_id))._mapping)

    def add(numbers, **changes):
        with database.write() as connection:
            connection.execute(insert(jobs), [{**real, **changes, "id": f"job_{n:026x}"} for n in numbers])

    def measure():
        paths = (
            "/v1/jobs",
            "/v1/jobs?state=failed",
            f"/v1/jobs?kind=reconstruction&cursor=job_{99_990:026x}",
        )
        return {path: median_ms(lambda path=path: http.get(path).raise_for_status(), 100) for path in paths}

    add(range(99_902, 100_000))
    few = measure()
    add(range(99_902), result=None, artifacts=None, options=None)
    for path, many in measure().items():
        met = verdict(many <= 1.2 * few[path])
        print(f"  {path[:30]:30} {few[path]:5.1f} ms with 100 jobs, {many:5.1f} ms with 100,000  [{met}]")


def main(name, seconds):
    with setup(name, PYTHONPATH=PROBE["PYTHONPATH"]) as running:
        key = run_command("keys", "create", "load", **running.settings).stdout.strip()
        api, _ = running.add_api(), running.add_worker(long=2)
        api.wait_alive()
        http = api.client(key)
        trained = train(http)
        print(name)
        status_throughput(running, api, http, key, trained["result"]["generator_id"], seconds)
        succeeded(http, http.post("/v1/probes", json={}))
        listing(running, http, trained["id"])
        delay = median_ms(lambda: succeeded(http, http.post("/v1/probes", json={})), 50)
        print(f"  a job that does nothing, from request to answered long poll, among 100,000: {delay:.0f} ms")


if __name__ == "__main__":
    given = arguments(__doc__, seconds=3)
    for setup_name in given.setup:
        main(setup_name, given.seconds)
