"""The queue's Prometheus metrics. They are read from Redis, so every process reports the same values."""

from collections.abc import Iterator

from prometheus_client import REGISTRY
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from redis import RedisError

from ilk.jobs import QUEUES
from ilk.jobs.job_store import JobStore
from ilk.rpc.settings import Settings


class _QueueCollector(Collector):
    def __init__(self, store: JobStore) -> None:
        self._redis = store.redis

    def describe(self) -> list[Metric]:
        """Without this method, registration calls `collect`, which blocks while Redis is unavailable."""
        return []

    def collect(self) -> Iterator[Metric]:
        is_redis_up = True
        try:
            yield from self._read_metrics()
        except RedisError:
            is_redis_up = False
        yield GaugeMetricFamily("ilk_redis_up", "Whether Redis responds.", is_redis_up)

    def _read_metrics(self) -> list[Metric]:
        waiting = GaugeMetricFamily("ilk_tasks_waiting", "Tasks that wait for a worker.", labels=["queue"])
        for queue in QUEUES:
            waiting.add_metric([queue], self._redis.zcard(f"ilk:waiting:{queue}"))
        events = CounterMetricFamily(
            "ilk_queue_events", "Outcomes of jobs, requests and tasks.", labels=["event"]
        )
        for event, count in self._redis.hgetall("ilk:counts").items():
            events.add_metric([event.decode()], int(count))
        running_count = self._redis.zcard("ilk:running")
        running = GaugeMetricFamily("ilk_tasks_running", "Tasks that a worker has leased.", running_count)
        return [running, waiting, events]


def register_queue_metrics(settings: Settings) -> None:
    REGISTRY.register(_QueueCollector(JobStore(settings)))
