"""A webhook looks up what a job refers to in a cache, which may not have it yet."""

from abeyance.history import Obj
from abeyance.scenario.cluster import Cluster
from abeyance.waiting import poll


def await_accepted(cluster: Cluster, job: Obj) -> None:
    """Return once the job could be created. Raises SetupError, with the refusal, if it never could."""
    probe = job | {"metadata": {"namespace": cluster.namespace} | job["metadata"]}
    poll(f"the webhooks to accept a {job['kind']}", lambda: cluster.kube.create(probe, dry_run=True))
