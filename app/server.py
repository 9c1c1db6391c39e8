"""Runs the HTTP app on uvicorn."""

import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from app.factory import create_app
from app.service import Service


class Server(uvicorn.Server):
    def __init__(self, service: Service) -> None:
        self.service = service
        config = uvicorn.Config(
            create_app(service),
            log_config=None,
            access_log=False,
            server_header=False,
            ws="none",
            timeout_keep_alive=75,  # longer than clients and proxies keep theirs, so they close first
            timeout_graceful_shutdown=10,
        )
        super().__init__(config)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Uvicorn's own raises the signal again afterwards, which would skip stopping the workers."""
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, self.handle_exit)
        yield

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.service.watcher.close()  # long polls answer now, rather than being cut off
        await super().shutdown(sockets)
