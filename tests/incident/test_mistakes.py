"""What cannot be meant in a set of queues, and what only deserves a notice."""

import pytest

from abeyance.systems.kueue.saved import review

from .moment import API, admitted, cluster, flavor, local, node, queue, saved, stored

RECLAIMS = {"preemption": {"reclaimWithinCohort": "Any"}}
PROVISIONER = stored(API, "AdmissionCheck", "nodes", controllerName="kueue.x-k8s.io/provisioning-request")
RACKS = stored(API, "Topology", "racks", levels=[{"nodeLabel": "example.com/rack"}])


def checked(name, **rule):
    return queue(admissionChecksStrategy={"admissionChecks": [{"name": name, **rule}]})


def cohort(name, parent=None):
    return stored(API, "Cohort", name, parentName=parent)


@pytest.mark.parametrize(
    ("objects", "rule", "nearest"),
    [
        ([local(target="mian")], "reference", "main"),
        ([queue(flavor="Plain")], "reference", "plain"),
        ([PROVISIONER, checked("node")], "reference", "nodes"),
        ([PROVISIONER, checked("nodes", onFlavors=["plian"])], "reference", "plain"),
        ([RACKS, flavor(topologyName="rack")], "reference", "racks"),
        ([local(namespace="taem") | {"metadata": {"name": "b", "namespace": "taem"}}], "reference", "team"),
        ([flavor(nodeLabels={"pool": "genral"})], "flavor-nodes", "general"),
        ([flavor(nodeLabels={"pools": "general"})], "flavor-nodes", "pool"),
        ([flavor(nodeLabels={"pool": "general", "a": "b"}), node("n2", labels={"a": "b"})], "flavor-nodes", ""),
        (
            [RACKS, flavor(topologyName="racks"), node(labels={"example.com/racks": "1"})],
            "flavor-nodes",
            "example.com/racks",
        ),
        ([queue(namespaceSelector={"matchLabels": {"a": "b"}})], "namespace", "b"),
        ([queue(namespaceSelector=None)], "namespace", ""),
        ([cohort("a", "b"), cohort("b", "c"), cohort("c", "b")], "cycle", ""),
    ],
)
def test_a_mistake_is_found_once_with_the_nearest_name(objects, rule, nearest):
    assert [(each.rule, each.nearest) for each in review(saved(cluster(*objects))).mistakes] == [(rule, nearest)]


@pytest.mark.parametrize(
    ("objects", "rules"),
    [
        ([], []),
        ([queue(cohortName="implicit", **RECLAIMS), queue("b", cohortName="implicit", **RECLAIMS)], []),
        ([cohort("a", "implicit"), cohort("b", "a")], []),
        ([queue(cpu=5), queue("b", 4)], ["capacity"]),
        ([queue(cohortName="c"), queue("b", cohortName="c", **RECLAIMS)], ["reclaim"]),
        ([queue(cohortName="c", quota={"lendingLimit": 0}), queue("b", cohortName="c", **RECLAIMS)], []),
        ([queue(cohortName="c"), queue("b", cohortName="c", quota={"borrowingLimit": 0}, **RECLAIMS)], []),
        ([cohort("research"), queue(cohortName="reserch")], ["cohort"]),
        ([PROVISIONER, checked("nodes"), flavor(nodeLabels={"pool": "later"})], ["flavor-nodes"]),
    ],
)
def test_what_may_be_meant_is_at_most_a_notice(objects, rules):
    found = review(saved(cluster(*objects)))
    assert (found.mistakes, [each.rule for each in found.notices], found.lacks) == ([], rules, [])


@pytest.mark.parametrize("kind", ["ClusterQueue", "ResourceFlavor", "Node", "Namespace"])
def test_a_kind_that_is_absent_is_a_lack(kind):
    objects = queue(namespaceSelector={"matchLabels": {"a": "b"}}), flavor(nodeLabels={"pool": "general"})
    found = review(saved(cluster(*objects, stored("v1", "Namespace", "team", labels={"a": "b"}), without=[kind])))
    assert (found.mistakes, found.lacking) == ([], [kind])


def test_a_cluster_shows_what_was_left_out_of_its_dump():
    elsewhere = admitted("a", on="n2", pod={"nodeSelector": {"pool": "gpu"}})
    objects = cluster(queue(flavor="other"), flavor(nodeLabels={"pool": "gpu"}), *elsewhere)
    found = review(saved(objects), running=True)
    assert (found.mistakes, found.lacking) == ([], ["ResourceFlavor", "Node"])
