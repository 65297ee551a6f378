"""Preemption whose victims take different times to stop."""

from abeyance import Kueue, admitted, environment, evicted, extended, reserved, sentinel, timeouts, workload

pytestmark = extended


def stop(victim):
    """Give its quota up, as a job's controller does once the pods have gone."""
    stopped = {"status": "False", "reason": "Pending", "message": "its pods have stopped"}
    conditions = [
        each | stopped if each["type"] in ("QuotaReserved", "Admitted") else each
        for each in victim.read()["status"]["conditions"]
    ]
    victim.patch({"status": {"admission": None, "conditions": conditions}}, status=True)


@environment(Kueue(fairSharing={"preemptionStrategies": ["LessThanOrEqualToFinalShare", "LessThanInitialShare"]}))
def test_victims_do_not_take_the_quota_back(cluster, kueue):
    """With fair sharing, a preemptor that needs two victims gets in, although one stops before the other."""
    flavor, shared = kueue.default_flavor, {"cohort": kueue.cohort(), "preemption": {"reclaimWithinCohort": "Any"}}
    owner = kueue.queue({flavor: {"cpu": 4, "memory": 0}}, **shared)
    guest = kueue.queue({flavor: {"cpu": 0, "memory": "4Gi"}}, **shared)
    quick, slow = (cluster.create(workload(guest, "1", priority=100)) for _ in range(2))
    cluster.eventually(admitted(quick) & admitted(slow))

    wanted = workload(owner, "4")
    wanted["spec"]["podSets"][0]["template"]["spec"]["containers"][0]["resources"]["requests"]["memory"] = "1Gi"
    preemptor = cluster.create(wanted)
    cluster.eventually(evicted(quick) & evicted(slow))
    stop(quick)
    cluster.eventually(~reserved(quick))
    cluster.never(reserved(quick), until=sentinel())
    stop(slow)
    cluster.eventually(admitted(preemptor), within=timeouts.PROMPT)
