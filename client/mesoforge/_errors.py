"""What the client raises.

MesoforgeError
    ApiError          the server refused a request
    JobError          a job failed or was cancelled
    UnreachableError  no answer came, even after retries
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mesoforge._jobs import Job


class MesoforgeError(Exception):
    pass


class ApiError(MesoforgeError):
    """`detail` is the server's own message, and `problem` its whole RFC 9457 document."""

    def __init__(self, status: int, detail: str, problem: dict[str, Any]) -> None:
        super().__init__(status, detail, problem)
        self.status, self.detail, self.problem = status, detail, problem

    def __str__(self) -> str:
        return self.detail


class JobError(MesoforgeError):
    def __init__(self, job: "Job") -> None:
        cause = f"failed: {job.error['detail']}" if job.error else f"is {job.state}."
        super().__init__(f"Job {job.id} {cause}")
        self.job = job


class UnreachableError(MesoforgeError):
    pass
