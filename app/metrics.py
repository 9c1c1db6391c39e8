"""Prometheus metrics: requests to this process, and jobs and workers of the whole service."""

from collections import Counter
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from store.errors import OUTAGES
from store.store import Store
from store.totals import read_totals

_BUCKETS = (0.005, 0.025, 0.1, 0.5, 2, 10, 60)


class Metrics(Collector):
    def __init__(self, store: Store) -> None:
        self._store = store
        self.registry = CollectorRegistry()
        self._requests = Histogram(
            "mesoforge_http_request_seconds",
            "Time to answer a request",
            ["method", "route", "status"],
            buckets=_BUCKETS,
            registry=self.registry,
        )
        ProcessCollector(registry=self.registry)
        self.registry.register(self)

    def observe(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).observe(seconds)

    def collect(self) -> Iterator[Metric]:
        try:
            gauges = list(self._gauges())
        except OUTAGES:
            gauges = []
        yield GaugeMetricFamily("mesoforge_database_up", "1 if the database answers", float(bool(gauges)))
        yield from gauges

    def _gauges(self) -> Iterator[Metric]:
        totals = read_totals(self._store.database)
        workers = Counter((worker.queue, worker.state) for worker in self._store.presence.alive())
        for name, description, labels, values in (
            ("jobs", "Stored jobs", ["kind", "state"], totals.jobs),
            ("workers", "Live workers", ["queue", "state"], workers),
            ("oldest_queued_seconds", "Age of the oldest job not yet begun", ["queue"], totals.oldest_queued),
            ("stored_bytes", "Size of all artifacts and resources", [], {(): totals.stored_bytes}),
            ("pending_webhooks", "Events not yet delivered", [], {(): totals.pending_webhooks}),
        ):
            gauge = GaugeMetricFamily(f"mesoforge_{name}", description, labels=labels)
            for label_values, value in values.items():
                gauge.add_metric(label_values, value)
            yield gauge
