"""The parts that the requests of one API process share."""

from app.access import Access
from app.metrics import Metrics
from app.watcher import Watcher
from store.settings import Settings
from store.store import Store
from workers.broker import Broker


class Service:
    def __init__(self, settings: Settings) -> None:
        self.store = Store(settings)
        self.broker = Broker(settings)
        self.access = Access(self.store.accounts)
        self.watcher = Watcher(self.store.jobs)
        self.metrics = Metrics(self.store)
