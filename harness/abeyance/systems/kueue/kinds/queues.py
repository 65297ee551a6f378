"""Reading Kueue's queues, cohorts and flavors (v1beta2)."""

from collections.abc import Iterator

from abeyance.history import Change, Obj, dig


def cluster_queue_of(local: Change | None) -> str:
    """The ClusterQueue that a LocalQueue names, or the empty string."""
    return str(dig(local and local.object, "spec", "clusterQueue", default=""))


def stop_policy(queue: Change) -> str:
    """The empty string for a queue that is not stopped."""
    policy: str = dig(queue.object, "spec", "stopPolicy", default="None")
    return "" if policy == "None" else policy


def written_quotas(holder: Obj | None) -> Iterator[tuple[tuple[str, str], Obj]]:
    """Each quota of a ClusterQueue or a Cohort, after its flavor and resource."""
    for group in dig(holder, "spec", "resourceGroups", default=()):
        for flavor in group["flavors"]:
            for each in flavor["resources"]:
                yield (flavor["name"], each["name"]), each


def node_labels(flavor: Change) -> dict[str, str]:
    return dict(dig(flavor.object, "spec", "nodeLabels", default={}))
