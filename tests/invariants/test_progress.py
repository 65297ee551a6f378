"""MultiKueue's promises: histories that leave each unkept, and their lawful neighbours."""

import pytest
from invariants.test_multikueue import MANAGER, ONE, RUNNING, Fleet, conditions

from abeyance.history import End, History, Note
from abeyance.judge import judge
from abeyance.systems.multikueue.invariants.progress import ReservedJobIsDispatched, StatusConverges
from abeyance.systems.multikueue.kinds import CONTROLLER, ORIGIN_LABEL

COPY = {ORIGIN_LABEL: "multikueue", "kueue.x-k8s.io/prebuilt-workload-name": "wl"}
ALIAS = f"tag-{ONE}"
ADMITTED = conditions("QuotaReserved", "Admitted")


def reserve(fleet, status, other="Ready"):
    checks = [{"name": "check", "state": "Pending"}, {"name": "other", "state": other}]
    fleet.change(MANAGER, "wl", conditions("QuotaReserved") | {"admissionChecks": checks} | status, queueName="q")


def dispatched(steps):
    """A fleet in which the first `steps` steps of a dispatch have been taken."""
    fleet = Fleet()
    for kind, name in (("MultiKueueCluster", ALIAS), ("AdmissionCheck", "check")):
        fleet.create(MANAGER, kind, name, {"controllerName": CONTROLLER})
        del fleet.objects[MANAGER, name]["metadata"]["namespace"]
        fleet.change(MANAGER, name, conditions("Active"))
    fleet.create(ONE, "LocalQueue", "q", {})
    reserve(fleet, {})
    for step in [
        lambda: reserve(fleet, {"nominatedClusterNames": [ALIAS]}),
        lambda: fleet.create(ONE, "Workload", "wl", {}, labels=COPY),
        lambda: fleet.change(ONE, "wl", ADMITTED),
        lambda: fleet.create(ONE, "Job", "job", {}, labels=COPY),
        lambda: reserve(fleet, ADMITTED | {"clusterName": ALIAS}),
    ][:steps]:
        step()
    return fleet


def faults(fleet):
    later = fleet.t + 6
    witness = Note(later, "witness", "", data={"began": later, "components": ["kueue"]})
    history = History(fleet.header, [*fleet.records, witness, End(later)])
    result = judge(history, invariants=[ReservedJobIsDispatched, StatusConverges], defects=())
    return [each.summary for each in result.violations]


@pytest.mark.parametrize(
    ("steps", "text"), [(0, "no worker was nominated"), (1, "not offered"), (3, "not created"), (4, "not assigned")]
)
def test_a_dispatch_that_stops_short_fails(steps, text):
    [summary] = faults(dispatched(steps))
    assert text in summary


@pytest.mark.parametrize("steps", [2, 5])
def test_a_job_may_wait_on_a_worker_or_run_there(steps):
    assert faults(dispatched(steps)) == []


@pytest.mark.parametrize("why", ["other check", "no queue", "namesake", "inactive", "cut"])
def test_a_job_that_no_worker_could_take_may_wait(why):
    fleet = dispatched(1)
    {
        "other check": lambda: reserve(fleet, {}, other="Pending"),
        "no queue": lambda: fleet.emit("deleted", ONE, "q"),
        "namesake": lambda: fleet.create(ONE, "Job", "job", {}),
        "inactive": lambda: fleet.change(MANAGER, ALIAS, {}),
        "cut": lambda: (fleet.note("fault", cluster=ONE, id="1", kind="cut"), fleet.note("healed", id="1")),
    }[why]()
    assert faults(fleet) == []


def test_the_status_converges_once_the_job_is_unsuspended():
    fleet = dispatched(5)
    fleet.change(ONE, "job", RUNNING)
    assert faults(fleet) == []
    fleet.change(MANAGER, "job", suspend=False)
    [summary] = faults(fleet)
    assert "did not take the status" in summary
    fleet.change(MANAGER, "job", RUNNING)
    assert faults(fleet) == []
