"""Webhooks, signed as the Standard Webhooks specification says, and sent only to listed hosts."""

import asyncio
import base64
import hmac
import json
import logging
import time
from datetime import UTC, datetime
from typing import Any

import httpx

from app.errors import Problem
from store.errors import OUTAGES
from store.settings import Settings
from store.store import Store

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 10
_AT_ONCE = 20


def is_listed(url: str, settings: Settings) -> bool:
    """An entry `host` allows its scheme's usual port only; `host:port` allows that port."""
    try:
        target = httpx.URL(url)  # the parser that will make the request
    except httpx.InvalidURL:
        return False
    port = target.port or {"http": 80, "https": 443}[target.scheme]
    address = target.netloc.decode()
    return address in settings.webhook_hosts or (
        target.port is None and f"{address}:{port}" in settings.webhook_hosts
    )


def check_url(url: str, settings: Settings) -> None:
    if not is_listed(url, settings):
        raise Problem(
            422, "webhook_url: its host and port are not on this service's list (MESOFORGE_WEBHOOK_HOSTS)."
        )


def signed_headers(secret: str, event_id: str, body: bytes) -> dict[str, str]:
    timestamp = str(int(time.time()))
    key = base64.b64decode(secret.removeprefix("whsec_"))
    signature = hmac.digest(key, f"{event_id}.{timestamp}.".encode() + body, "sha256")
    return {
        "content-type": "application/json",
        "webhook-id": event_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": "v1," + base64.b64encode(signature).decode(),
    }


async def deliver_forever(store: Store) -> None:
    sending: set[asyncio.Task[None]] = set()
    async with httpx.AsyncClient(timeout=_TIMEOUT_SECONDS, follow_redirects=False) as client:
        while True:
            try:
                for delivery in await asyncio.to_thread(store.deliveries.take_due, _AT_ONCE - len(sending)):
                    task = asyncio.create_task(_deliver(store, client, delivery))
                    sending.add(task)
                    task.add_done_callback(sending.discard)
            except OUTAGES as error:
                log.debug("Webhooks wait for the database: %s", error)
            await asyncio.sleep(0.25)


async def _deliver(store: Store, client: httpx.AsyncClient, delivery: Any) -> None:
    listed = is_listed(delivery.url, store.settings)  # the list may have changed since the job was posted
    failure = await _post(client, delivery) if listed else "its host is no longer listed"
    again = await asyncio.to_thread(store.deliveries.settle, delivery, retry=listed and failure is not None)
    fields = {"job_id": delivery.event["id"], "event_id": delivery.id, "will_retry": again}
    if failure:
        log.warning("Webhook not delivered: %s", failure, extra={"fields": fields})
    else:
        log.info("Webhook delivered", extra={"fields": fields})


async def _post(client: httpx.AsyncClient, delivery: Any) -> str | None:
    """Send one event, and return what went wrong, if anything."""
    job = dict(delivery.event)
    timestamp = datetime.fromtimestamp(job.pop("finished_at"), UTC).isoformat()
    event = {
        "type": f"job.{job['state']}",
        "timestamp": timestamp,
        "data": {**job, "url": f"/v1/jobs/{job['id']}"},
    }
    body = json.dumps(event).encode()
    headers = signed_headers(delivery.webhook_secret, delivery.id, body)
    try:
        async with (
            asyncio.timeout(_TIMEOUT_SECONDS),
            client.stream("POST", delivery.url, content=body, headers=headers) as response,
        ):
            return None if response.is_success else f"it answered {response.status_code}"
    except (httpx.HTTPError, TimeoutError) as error:
        return type(error).__name__
