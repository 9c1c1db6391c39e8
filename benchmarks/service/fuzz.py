"""Schemathesis on every operation, with valid and invalid requests.

python -m benchmarks.service.fuzz
"""

from benchmarks.service.setups import arguments, setup, train, verdict
from tests.support.fuzzing import fuzz


def main(name, examples):
    with setup(name) as running:
        api, _ = running.add_api(), running.add_worker(long=1, short=1)
        api.wait_alive()
        http = api.client()
        job = train(http)
        ids = {
            "job": job["id"],
            "image": job["options"]["image_id"],
            "generator": job["result"]["generator_id"],
        }
        statuses, failures = fuzz(api.url, http, ids, examples)
        print(f"{name}: {statuses.total()} requests, {dict(sorted(statuses.items()))}")
        print(f"  {len(failures)} failures  [{verdict(not failures)}]", *failures[:10], sep="\n", flush=True)
        if failures:
            print(
                *(line for line in api.process.log.read_text().splitlines() if '"exception"' in line),
                sep="\n",
            )


if __name__ == "__main__":
    given = arguments(__doc__, examples=100)
    for setup_name in given.setup:
        main(setup_name, given.examples)
