"""How a flavor's labels and tolerations meet a job's own."""

from abeyance import Node, admitted, declined, extended, job, nodes, pod, reserved, running, sentinel, timeouts

pytestmark = extended

ZONE, DISK, SPOT = "abeyance.dev/zone", "abeyance.dev/disk", "abeyance.dev/spot"


@nodes(Node(name="both", labels={ZONE: "a", DISK: "fast"}))
def test_selector_is_matched_against_each_flavors_own_labels(cluster, kueue):
    """A flavor is not ruled out by a selector's key that only another flavor of the queue has."""
    zoned, fast = kueue.flavor(nodeLabels={ZONE: "a"}), kueue.flavor(nodeLabels={DISK: "fast"})
    queue = kueue.queue({zoned: {"cpu": 1}, fast: {"cpu": 1}})
    work = cluster.create(job(queue, nodeSelector={ZONE: "a", DISK: "fast"}))
    cluster.eventually(admitted(work, flavor=zoned), within=timeouts.PROMPT)


def test_toleration_that_pod_and_flavor_spell_differently_is_one(cluster, kueue):
    """A pod does not get its own toleration again from a flavor that spells out the default operator."""
    toleration = {"key": SPOT, "value": "yes", "effect": "NoSchedule"}
    flavor = kueue.flavor(tolerations=[toleration | {"operator": "Equal"}])
    work = cluster.create(pod(kueue.queue({flavor: {"cpu": 1}}), tolerations=[toleration]))
    cluster.eventually(running(work))
    keys = [each["key"] for each in work.read()["spec"]["tolerations"]]
    assert keys.count(SPOT) == 1, "the pod has the toleration twice"


def test_job_starts_once_its_flavor_tolerates_the_taint(cluster, kueue):
    """A job that a flavor's taint has kept out is admitted when the flavor gains the toleration."""
    flavor = kueue.flavor(nodeTaints=[{"key": SPOT, "value": "yes", "effect": "NoSchedule"}])
    work = cluster.create(job(kueue.queue({flavor: {"cpu": 1}})))
    cluster.never(reserved(work), until=declined(work, "taint"))
    cluster.never(reserved(work), until=sentinel())

    flavor.patch({"spec": {"tolerations": [{"key": SPOT, "operator": "Exists", "effect": "NoSchedule"}]}})
    cluster.eventually(admitted(work), within=timeouts.PROMPT)
