"""waitForPodsReady: what happens to an admitted job whose pods are not ready."""

from abeyance import (
    Kueue,
    admitted,
    alone,
    deactivated,
    declined,
    environment,
    evicted,
    extended,
    has_pod,
    has_workload,
    is_true,
    job,
    ready,
    reserved,
    running,
    suspended,
)

pytestmark = extended

#: For jobs that never become ready, so that the speed of the kubelet does not matter.
impatient = environment(
    Kueue(waitForPodsReady={"timeout": "2s", "requeuingStrategy": {"backoffBaseSeconds": 1, "backoffLimitCount": 1}})
)
#: For jobs that do. This timeout outlasts any scenario.
patient = environment(Kueue(waitForPodsReady={"timeout": "30m", "recoveryTimeout": "1s", "blockAdmission": True}))


@impatient
def test_unready_job_is_requeued_and_then_given_up(cluster, kueue):
    """A job whose pods stay unready is evicted and admitted again, and deactivated when its retries are used up."""
    work = cluster.create(job(kueue.queue(cpu="100m"), ready=False))
    cluster.eventually(evicted(work, "PodsReadyTimeout") & ~reserved(work))
    cluster.eventually(admitted(work))
    cluster.eventually(deactivated(work) & suspended(work) & ~has_pod(work))


@impatient
def test_job_that_fits_no_node_yields_its_quota(cluster, kueue):
    """A job admitted on GPU quota with no node behind it times out, and a waiting job gets its quota."""
    queue = kueue.queue(cpu="100m", gpus=1)
    stranded = cluster.create(job(queue, gpus=1))
    cluster.eventually(admitted(stranded))

    following = cluster.create(job(queue))
    cluster.eventually(evicted(stranded) & admitted(following))


@patient
@alone
def test_unready_job_blocks_all_other_admission(cluster, kueue):
    """With blockAdmission, no queue admits a job until the pods of the last one admitted are ready."""
    one, other = kueue.queue(cpu="100m"), kueue.queue(cpu="100m")
    slow = cluster.create(job(one, ready=False))
    cluster.eventually(running(slow))
    following = cluster.create(job(other))
    cluster.never(reserved(following), until=declined(following, "PodsReady"))

    slow.set_ready()
    cluster.never(reserved(following), until=ready(slow))
    cluster.eventually(running(following))


@patient
def test_job_that_stops_being_ready_is_evicted(cluster, kueue):
    """A job whose pod turns unready is evicted when recoveryTimeout has passed."""
    work = cluster.create(job(kueue.queue(cpu="100m")))
    cluster.eventually(has_workload(work, "with its pods ready", lambda obj: is_true(obj, "PodsReady")))

    work.set_ready(False)
    cluster.eventually(evicted(work, "PodsReadyTimeout"))
