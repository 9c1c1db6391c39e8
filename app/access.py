"""Who may use the service: holders of a key or, while it has none, programs on this machine."""

import asyncio
import time

from starlette.requests import Request

from app.errors import Problem
from app.loopback import is_loopback
from store.accounts import KEY_CACHE_SECONDS, LOCAL_OWNER, Accounts, key_digest

_OPEN_TO_ALL = ("/healthz", "/readyz")
_HOW_TO_OPEN = "To serve other machines or names, create a key with `mesoforge keys create NAME`."


def is_private(path: str) -> bool:
    """The other paths hold the web page and the API's description, which need no key."""
    return path.startswith(("/v1/", "/metrics"))


class Access:
    def __init__(self, accounts: Accounts) -> None:
        self._accounts = accounts
        self._owners: dict[str, str | None] = {}  # by digest; None if revoked
        self._read_at = -float("inf")
        self._reading = asyncio.Lock()

    async def owner(self, request: Request) -> str | None:
        """Whose request this is, from its headers alone. None for a path that holds nobody's data."""
        path = request.scope["path"]
        if path in _OPEN_TO_ALL:
            return None
        await self._refresh(time.monotonic() - KEY_CACHE_SECONDS)
        if not self._owners:
            _refuse_outsiders(request)
            return LOCAL_OWNER
        if not is_private(path):
            return None
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secret.strip():
            raise Problem(401, "This service needs an API key. Send it as `Authorization: Bearer KEY`.")
        if owner := self._owners.get(key_digest(secret.strip())):
            return owner
        raise Problem(401, "The API key is unknown or was revoked.")

    async def _refresh(self, oldest: float) -> None:
        if self._read_at >= oldest:
            return
        async with self._reading:
            if self._read_at < oldest:
                asked_at = time.monotonic()
                keys = await asyncio.to_thread(self._accounts.all_keys)
                self._owners = {key.digest: None if key.revoked_at else key.owner for key in keys}
                self._read_at = asked_at


def _refuse_outsiders(request: Request) -> None:
    """A page from elsewhere can make its browser call 127.0.0.1, or point its own name there."""
    host = request.headers.get("host", "")
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    if not is_loopback(name) or (request.client and not is_loopback(request.client.host)):
        raise Problem(403, f"Without keys, this service answers only on localhost. {_HOW_TO_OPEN}")
    foreign_origin = request.headers.get("origin", f"http://{host}") != f"http://{host}"
    foreign_site = request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    # A link to the page itself may come from anywhere.
    if foreign_origin or (foreign_site and is_private(request.scope["path"])):
        raise Problem(403, "Without keys, pages from other origins cannot use this service.")
