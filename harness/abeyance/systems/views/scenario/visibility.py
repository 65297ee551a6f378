"""The visibility API, asked through the API server."""

from abeyance.history import Obj
from abeyance.kube import ApiError
from abeyance.scenario.cluster import Cluster
from abeyance.scenario.handle import Handle
from abeyance.systems.kueue.install.visibility import GROUP
from abeyance.systems.views.invariants.visibility import pending_workloads
from abeyance.systems.views.scenario.agreement import Unreadable, View, subject_of


class Visibility:
    """The `visibility` fixture. Each call takes either kind of queue."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster

    def of(self, queue: Handle) -> View:
        """Its pending Workloads, with their positions."""
        name = f"the visibility API for {subject_of(queue)}"
        return View(name, self._cluster, lambda: pending_workloads(subject_of(queue), self._summary(queue)))

    def jobs(self, queue: Handle, **query: int) -> list[str]:
        """The names of its pending jobs, as listed. `limit` and `offset` choose a page."""
        return [each["metadata"]["ownerReferences"][0]["name"] for each in self._summary(queue, **query)["items"]]

    def _summary(self, queue: Handle, **query: int) -> Obj:
        scope = f"/namespaces/{queue.namespace}" if queue.namespace else ""
        path = f"/apis/{GROUP}/v1beta2{scope}/{queue.kind.lower()}s/{queue.name}/pendingworkloads"
        try:
            return self._cluster.kube.request("GET", path, query=query)
        except ApiError as error:
            if error.code in (401, 403):  # That is about our access.
                raise
            raise Unreadable(f"it answered {error.code}: {error.message}") from None
