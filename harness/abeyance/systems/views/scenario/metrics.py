"""Kueue's metrics, scraped as Prometheus would."""

from collections.abc import Callable
from functools import cached_property, partial

from abeyance.network.web import Reply, fetch
from abeyance.scenario.cluster import Cluster
from abeyance.systems.views.invariants import metrics
from abeyance.systems.views.invariants.facts import Reading
from abeyance.systems.views.scenario import accounts
from abeyance.systems.views.scenario.agreement import Unreadable, View, comes_about

_READER = "kueue-metrics-reader"


class Metrics:
    """The `metrics` fixture. Each of its views is a family of metrics."""

    def __init__(self, cluster: Cluster, port: int) -> None:
        self._cluster, self._url = cluster, f"https://127.0.0.1:{port}/metrics"
        self.workloads = self._view("workload gauges", partial(metrics.values, metrics.WORKLOADS))
        self.resources = self._view("resource gauges", partial(metrics.values, metrics.RESOURCES))
        self.limits = self._view("limit gauges", partial(metrics.values, metrics.LIMITS))
        self.cohort_workloads = self._view("cohort counts", partial(metrics.values, metrics.COHORT_WORKLOADS))
        self.cohort_resources = self._view("cohort resources", partial(metrics.values, metrics.COHORT_RESOURCES))
        self.counters = self._view("counters", partial(metrics.values, metrics.COUNTERS))
        self.waits = self._view("wait histograms", partial(metrics.values, metrics.WAITS))
        self.series = self._view("series", metrics.series)

    def refuses(self, status: int, *, token: str = "") -> None:
        """Claim that a scrape with this token gets this status, and no metrics."""

        def problem() -> str | None:
            reply = self._get(token)
            return None if reply.status == status and "kueue_" not in reply.text else f"it got {reply.status}"

        comes_about(self._cluster, f"a scrape {'with' if token else 'without'} a token gets {status}", problem, 0)

    def _view(self, name: str, read: Callable[[list[metrics.Sample]], Reading]) -> View:
        return View(f"/metrics ({name})", self._cluster, lambda: read(self._samples()))

    def _samples(self) -> list[metrics.Sample]:
        from prometheus_client.parser import text_string_to_metric_families

        reply = self._get(self._token)
        if reply.status != 200:
            raise Unreadable(f"an account with the role {_READER} got {reply.status}: {reply.text[:200]}")
        # Parsing all that other scenarios have caused would take most of a run's CPU.
        own = "\n".join(line for line in reply.text.splitlines() if self._cluster.session.tag in line)
        families = text_string_to_metric_families(own)
        return [metrics.Sample(each.name, each.labels, each.value) for family in families for each in family.samples]

    def _get(self, token: str) -> Reply:
        return fetch(self._url, accounts.bearer(token), verify=False)  # Kueue signs this certificate itself.

    @cached_property
    def _token(self) -> str:
        return accounts.account_token(self._cluster, role=_READER, path="/metrics")
