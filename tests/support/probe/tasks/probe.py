import os
import random
import signal
import time
from pathlib import Path

from models.errors import InputError, UnavailableError
from workers.context import Split


def run(job):
    options = job.options
    made = job.create_resource("note", {}, {"text": b"made by a job"}).id if options["make_note"] else None
    if options["parts"] is not None:
        job.add_artifact("between.bin", b"between steps", keep=False)
        return Split(list(range(options["parts"])), carried=made, progress=(0.2, 0.8))
    return {"pid": _work(job, "data.bin"), "note_id": made}


def part(job):
    assert job.read_artifact("between.bin") == b"between steps"
    return {"index": job.part, "pid": _work(job, f"part-{job.part}.bin")}


def gather(job):
    if job.carried:
        job.add_artifact("note.txt", job.read(job.carried, "text"))
    return {"parts": job.part_results, "note_id": job.carried}


def _work(job, name):
    options = job.options
    job.add_artifact(name, random.Random(f"{options['seed']} {name}").randbytes(options["size"]))
    job.progress(f"held by {os.getpid()}", 0.5)
    any(map((time.monotonic() + options["hog_seconds"]).__lt__, iter(time.monotonic, None)))  # all in C
    if options["gate"]:
        Path(f"{options['gate']}.{os.getpid()}").touch()
        while not Path(options["gate"]).exists():
            if not options["deaf"]:
                job.progress(f"held by {os.getpid()}", 0.5)
            time.sleep(0.02)
    if note_id := options["note_id"]:
        job.add_artifact(
            "note.txt", job.local_path(job.upload_id if note_id == "upload" else note_id, "text")
        )
    match options["ending"]:
        case "bad input":
            raise InputError("The image has one phase only.")
        case "no weights":
            raise UnavailableError("The weights cannot be downloaded.")
        case "bug":
            raise ZeroDivisionError("by zero")
        case "death":
            os.kill(os.getpid(), signal.SIGKILL)
    return os.getpid()
