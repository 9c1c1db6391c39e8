"""For load balancers and monitoring."""

from collections import Counter
from typing import Literal

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import BaseModel, Field

from app.errors import Problem
from app.service import Service

router = APIRouter(tags=["health"])


class Alive(BaseModel):
    status: Literal["alive"] = "alive"


class Ready(BaseModel):
    status: Literal["ready"] = "ready"
    workers: dict[str, int] = Field(description="Warm workers on each queue.")
    warnings: list[str] = Field(description="What a worker could not load. Its log has the cause.")


@router.get("/healthz")
async def get_health() -> Alive:
    return Alive()


@router.get("/readyz")
def get_readiness(request: Request) -> Ready:
    """200 once the database, the broker and the file store answer and each queue has a warm worker."""
    service: Service = request.app.state.service
    warm = [worker for worker in service.store.presence.alive() if worker.state == "ready"]
    counts = Counter(worker.queue for worker in warm)
    queues = service.store.settings.queues
    if unserved := [name for name, queue in queues.items() if not counts[queue]]:
        raise Problem(503, f"No worker is ready yet for {' or '.join(unserved)} jobs.")
    if service.broker.length(queues["long"]) is None:
        raise Problem(503, "The broker cannot be reached. Jobs are accepted, and wait for it.")
    service.store.files.check()
    warnings = sorted({warning for worker in warm for warning in worker.warnings})
    return Ready(workers={name: counts[queue] for name, queue in queues.items()}, warnings=warnings)


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def get_metrics(request: Request) -> Response:
    return Response(
        generate_latest(request.app.state.service.metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4
    )
