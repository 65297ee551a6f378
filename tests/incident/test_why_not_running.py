"""What `check` says of each job of a dump, and its exit status."""

import json
import random

import pytest

from abeyance.recorder import CORE_KINDS
from abeyance.systems.kueue import KueueSystem
from abeyance.systems.kueue.install.component import Kueue

from .moment import (
    API,
    OLD,
    RECENT,
    admitted,
    cluster,
    conditions,
    flavor,
    job,
    local,
    node,
    pending,
    queue,
    settings,
    stored,
    told,
    workload,
)

FULL = [queue(holds=1), *admitted("first")]
LENDER = [queue(cohortName="all"), local("other", "other"), queue("other", 0, holds=1, cohortName="all")]
SPOT = {"key": "spot", "effect": "NoSchedule"}
HIGH = stored(API, "WorkloadPriorityClass", "high")


def test_a_healthy_cluster_has_nothing_to_tell():
    assert told(cluster(*FULL)) == (0, "jobs: 1 running; mistakes in the queues: 0")


def test_the_markers_that_a_run_keeps_on_a_cluster_are_neither_jobs_nor_mistakes():
    markers = [each.marker(namespaced=True) for each in (*CORE_KINDS, *Kueue.watches) if each.spec is not None]
    assert told(cluster(*FULL, *markers)) == told(cluster(*FULL))
    assert told(cluster(*markers, without=["Lease"]))[0] == 0


@pytest.mark.parametrize(
    ("objects", "why", "fix"),
    [
        ([*FULL, *pending("a")], "needs 1 cpu of flavor plain", "fix: wait for team/first to finish"),
        ([*FULL, *pending("a", 2)], "has 0 left", "ClusterQueue main to 6 cpu in flavor plain\n"),
        ([*FULL, *pending("a", 5)], "waiting will not help", "fix: raise the nominalQuota of ClusterQueue main to 9"),
        (pending("a", pod={"overhead": {"memory": "1Gi"}}), "waiting will not help", "a quota of 1Gi memory"),
        ([flavor(nodeTaints=[SPOT]), *pending("a")], "waiting will not help", "let its pods tolerate spot"),
        ([*FULL, *pending("a", 5)], "needs 5 cpu", "and add nodes for it"),
        ([*FULL, queue("b"), local("b", "b"), *pending("a")], "has 0 left", "submit it to LocalQueue b"),
        ([*LENDER, *admitted("b", to="other"), *pending("a")], "has 0 left", "reclaimWithinCohort: Any"),
        (
            [queue(cpu=1, quota={"borrowingLimit": 0}, cohortName="c"), queue("b", cohortName="c"), *pending("a", 2)],
            "has 1 left",
            "lift the borrowingLimit",
        ),
        (
            [*FULL, queue(holds=1, preemption={"withinClusterQueue": "LowerPriority"}), *pending("a")],
            "too little that it may preempt",
            "a priority above 0",
        ),
        (
            [queue(queueingStrategy="StrictFIFO"), *pending("big", 5, priority=1), *pending("a")],
            "job-big is ahead of it",
            "BestEffortFIFO",
        ),
        ([queue(stopPolicy="Hold"), *pending("a")], "is stopped", "set stopPolicy: None on ClusterQueue main"),
        ([*FULL, *pending("a", active=False)], "deactivated", "job-a, and wait for team/first"),
        ([flavor(nodeTaints=[SPOT]), *pending("a")], "do not tolerate", "let its pods tolerate spot"),
        ([job("a", to="")], "names no queue", "label it"),
        ([node(taints=[SPOT]), *admitted("a", on=None)], "1 node has the taint spot", "fix:"),
        (admitted("a", on=None, pod={"nodeSelector": {"pool": "genral"}}), "none has", "select pool=general"),
        (admitted("a", on=None), "n1 would suit it when empty", "wait for pods there"),
    ],
)
def test_mere_waiting_passes_with_its_cause_and_a_change(objects, why, fix):
    status, text = told(cluster(*objects))
    assert (status, why in text, fix in text) == (0, True, True), text


def test_a_change_that_would_not_do_is_not_named():
    text = told(cluster(*FULL, queue("b", 1), local("b", "b"), *pending("a", 5)))[1]
    assert [each for each in ("wait for", "priority", "reclaimWithinCohort", "LocalQueue b") if each in text] == []


def test_trying_changes_for_one_job_leaves_the_next_as_it_was():
    text = told(cluster(*FULL, *pending("a", 2), *pending("b", 3)))[1]
    assert (text.count("has 0 left"), "to 6 cpu" in text, "to 7 cpu" in text) == (2, True, True), text


def test_like_jobs_are_told_together():
    assert "waiting: Job team/a, Job team/b\n" in told(cluster(*FULL, *pending("a"), *pending("b")))[1]


@pytest.mark.parametrize(
    ("objects", "fix"),
    [
        ([local(target="mian"), *pending("a")], "in LocalQueue team/main, change mian to main\n"),
        ([queue(flavor="plian", active=False), *pending("a")], "change plian to plain\n"),
        (pending("a", to="mian", said="LocalQueue mian doesn't exist"), "queue-name=main\n"),
        ([queue(namespaceSelector={"matchLabels": {"a": "b"}}), *pending("a")], "label the namespace team with a=b"),
        ([HIGH, job("a", labels={"kueue.x-k8s.io/priority-class": "hihg"})], "name high instead"),
        ([settings(integrations={"frameworks": ["pod"]}), job("a")], "add batch/job"),
        ([settings(managedJobsNamespaceSelector={"matchLabels": {"a": "b"}}), job("a")], "label the namespace"),
        (
            [flavor(nodeLabels={"pool": "genral"}), *admitted("a", on=None, pod={"nodeSelector": {"pool": "genral"}})],
            "change genral to general, and submit the job again; its pods then suit n1",
        ),
    ],
)
def test_a_mistake_fails(objects, fix):
    status, text = told(cluster(*objects))
    assert (status, "blocked: Job team/a" in text, fix in text) == (1, True, True), text


def _deleted():
    wl = admitted("a")[1]
    wl["metadata"] |= {"deletionTimestamp": OLD, "finalizers": ["kueue.x-k8s.io/resource-in-use"]}
    return [wl]


def _stuck():
    return {
        "it should be admitted": pending("a"),
        "has made no Workload": [job("a")],
        "still suspended": [*admitted("a")[:2], job("a")],
        "still holds its quota": [*admitted("a")[:2], job("a", suspend=False, status=conditions("Complete"))],
        "it is not suspended": [*FULL, *pending("a"), job("a", suspend=False)],
        "finalizer still keeps": _deleted(),
    }


@pytest.mark.parametrize("why", _stuck())
def test_a_state_that_kueue_should_not_rest_in_fails_once_it_has_lasted(why):
    objects = _stuck()[why]
    status, text = told(cluster(*objects))
    assert (status, "stuck: Job team/a" in text, why in text) == (1, True, True), text
    objects[-1]["metadata"]["managedFields"] = [{"time": RECENT}]
    assert told(cluster(*objects))[0] != 1


def _undated(objects):
    return [each | {"metadata": each["metadata"] | {"managedFields": None}} for each in objects]


@pytest.mark.parametrize(
    "objects",
    [
        cluster(*pending("a"), queue(at=RECENT)),
        cluster(*pending("a"), flavor(at=RECENT)),
        cluster(*pending("a"), queue(holds=1)),
        cluster(*pending("a", 5), queue(cohortName="c"), queue("b", cohortName="c", at=RECENT)),
        cluster(*pending("a", said="resources didn't satisfy LimitRange constraints")),
        cluster(*pending("a"), without=["ConfigMap"]),
        cluster(*pending("a"), without=["Lease"]),
        _undated(cluster(*pending("a"))),
    ],
)
def test_a_job_that_fits_is_no_alarm_unless_the_dump_shows_that_kueue_had_its_time(objects):
    status, text = told(objects)
    assert (status, "unexplained: Job team/a\n  why: it should be admitted" in text) == (3, True), text


def test_a_later_file_is_no_clock_for_an_earlier_one(tmp_path):
    objects = cluster(*pending("a"))
    for name, part in (("late.json", objects[:1]), ("early.json", objects[1:])):
        (tmp_path / name).write_text(json.dumps(part))
    assert KueueSystem.inspect_dump([tmp_path]).status == 3


def test_kueues_configmap_gives_the_settings():
    objects = [*FULL, queue(cpu=8, holds=1), *pending("a")]
    status, text = told(cluster(*objects, settings(waitForPodsReady={"blockAdmission": True})))
    assert (status, "waitForPodsReady blocks admission" in text) == (0, True), text
    assert told(cluster(*objects))[0] == 1


@pytest.mark.parametrize("kind", ["Workload", "LocalQueue", "ClusterQueue", "ResourceFlavor"])
def test_a_kind_that_was_not_saved_is_a_lack_and_no_mistake(kind):
    status, text = told(cluster(*FULL, *pending("a"), without=[kind]))
    assert (status, f"lacks: {kind}s" in text or f"lacks {kind}" in text) == (3, True), text


def test_one_namespaces_view_takes_the_others_use_from_the_queues_status():
    full = queue(holds=3)
    full["status"]["flavorsReservation"] = [{"name": "plain", "resources": [{"name": "cpu", "total": "4"}]}]
    status, text = told(cluster(full, *pending("a"), without=["Namespace", "Lease"]))
    assert (status, "has 0 left" in text, "to get it all: { kubectl get" in text) == (0, True, True), text


def test_what_the_model_lacks_is_counted_and_no_alarm():
    status, text = told(cluster(*pending("a"), settings(somethingNew=True)))
    assert (status, "(1 undecided by the model)" in text, "Kueue says" in text) == (0, True, True), text


def test_a_job_of_a_kind_that_was_not_saved_is_known_by_its_workload():
    wl = workload("a", 9, status=conditions(QuotaReserved="no"))
    wl["metadata"]["ownerReferences"][0]["kind"] = "RayJob"
    assert "waiting: RayJob team/a" in told(cluster(wl))[1]


def test_no_credential_is_printed():
    crashing = admitted("b", 0, pod={"imagePullSecrets": [{"name": "hunter2"}]})
    waiting = {"reason": "ErrImagePull", "message": "login hunter2 refused"}
    crashing[2]["status"]["containerStatuses"] = [{"name": "c", "state": {"waiting": waiting}}]
    secret = stored("v1", "Secret", "s", "team") | {"data": {"password": "hunter2"}}
    text = told(cluster(*FULL, *crashing, secret, *pending("a", said="https://me:hunter2@example.com said no")))[1]
    assert ("hunter2" in text, "ErrImagePull" in text, "example.com" in text) == (False, True, True)


@pytest.mark.parametrize("seed", range(3))
def test_leaving_kinds_out_of_a_sound_dump_never_fails_it(seed):
    chance = random.Random(seed)
    held = [queue("held", stopPolicy="Hold"), local("held", "held"), *pending("c", to="held")]
    objects = cluster(*FULL, *pending("a"), *pending("b", active=False), *held)
    kinds = sorted({each["kind"] for each in objects})
    for _ in range(30):
        gone = chance.sample(kinds, chance.randint(1, 4))
        status, text = told([each for each in objects if each["kind"] not in gone])
        assert status in (0, 3), (gone, text)
