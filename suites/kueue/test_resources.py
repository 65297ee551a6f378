"""Resources that are charged as others, or not at all, and devices that pods claim."""

import pytest

from abeyance import (
    Kueue,
    admitted,
    dig,
    environment,
    extended,
    pending,
    pod_template,
    with_optional_features,
    workload,
)

pytestmark = extended

LARGE, SMALL, CREDITS = (f"example.com/{each}" for each in ("large", "small", "credits"))
CARDS, SHARE, MEMORY = (f"example.com/{each}" for each in ("cards", "memory-per-card", "card-memory"))

with_devices = environment(
    Kueue(
        featureGates={"DynamicResourceAllocation": True},
        resources={
            "deviceClassMappings": [{"name": CARDS, "deviceClassNames": ["old.example.com", "new.example.com"]}],
            "transformations": [{"input": SHARE, "strategy": "Replace", "multiplyBy": SMALL, "outputs": {MEMORY: 1}}],
        },
    )
)


def submit(queue, limits, pods=1, **spec):
    template = pod_template(resources={"limits": limits}, **spec)
    return queue.cluster.create(workload(queue, podSets=[{"name": "main", "count": pods, "template": template}]))


def charge(work):
    work.cluster.eventually(admitted(work))
    return dig(work.read(), "status", "admission", "podSetAssignments", 0, "resourceUsage")


@with_optional_features
def test_credits_cap_what_several_resources_take_together(cluster, kueue):
    """A replaced resource is charged only as its output, and a retained one as both. Their outputs share one quota."""
    queue = kueue.queue({kueue.flavor(): {SMALL: 10}, kueue.flavor(): {CREDITS: 12}})
    both = submit(queue, {LARGE: "1", SMALL: "1"}, pods=2)
    assert charge(both) == {SMALL: "2", CREDITS: "10"}
    small = submit(queue, {SMALL: "3"})
    cluster.eventually(pending(small, CREDITS))

    both.delete()
    assert charge(small) == {SMALL: "3", CREDITS: "3"}


@with_optional_features
def test_excluded_resource_needs_no_quota(cluster, kueue):
    """A resource under an excluded prefix is neither needed in the queue nor charged. Any other keeps its job out."""
    queue = kueue.queue(cpu=1)
    assert charge(submit(queue, {"cpu": "100m", "free.example.com/port": "5"})) == {"cpu": "100m"}
    cluster.eventually(pending(submit(queue, {"cpu": "100m", "paid.example.com/port": "5"}), "paid.example.com/port"))


@with_devices
def test_amount_for_each_device_is_multiplied_by_the_devices(cluster, kueue):
    """With multiplyBy, the memory that a pod asks of each of its devices is charged for all of them."""
    queue = kueue.queue({kueue.flavor(): {SMALL: 10, MEMORY: 50}})
    assert charge(submit(queue, {SMALL: "3", SHARE: "7"}, pods=2)) == {SMALL: "6", MEMORY: "42"}
    cluster.eventually(pending(submit(queue, {SMALL: "3", SHARE: "3"}), MEMORY))


@with_devices
def test_claimed_devices_are_charged_under_their_mapping(cluster, kueue):
    """Devices of two classes share their mapping's quota. A claim that Kueue cannot count is not admitted."""
    if not cluster.kube.serves("resource.k8s.io"):
        pytest.skip("it needs the resource claims of Kubernetes 1.34")
    queue = kueue.queue({kueue.flavor(): {CARDS: 5}})

    def claiming(device_class, pods=1, **exactly):
        requests = [{"name": "card", "exactly": {"deviceClassName": f"{device_class}.example.com", **exactly}}]
        template = {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaimTemplate"}
        made = cluster.create(template | {"spec": {"spec": {"devices": {"requests": requests}}}})
        return submit(queue, {}, pods, resourceClaims=[{"name": "card", "resourceClaimTemplateName": made.name}])

    first = claiming("old", pods=2, count=2)
    assert charge(first) == {CARDS: "4"}
    cluster.eventually(pending(second := claiming("new", count=2), CARDS))
    cluster.eventually(pending(claiming("unmapped"), "not mapped"))
    cluster.eventually(pending(claiming("new", allocationMode="All"), "not supported"))
    shared = submit(queue, {}, resourceClaims=[{"name": "card", "resourceClaimName": "shared"}])
    cluster.eventually(pending(shared, "resource claims"))

    first.delete()
    assert charge(second) == {CARDS: "2"}
