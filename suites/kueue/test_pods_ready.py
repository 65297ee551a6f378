"""waitForPodsReady: what happens to an admitted job whose pods are not ready."""

from abeyance import (
    Kueue,
    admitted,
    alone,
    deactivated,
    declined,
    dig,
    environment,
    evicted,
    extended,
    gate,
    has_pod,
    has_workload,
    is_true,
    job,
    pod,
    ready,
    reserved,
    running,
    suspended,
    workload,
)

pytestmark = extended

#: For jobs that never become ready, so that the speed of the kubelet does not matter.
impatient = environment(
    Kueue(waitForPodsReady={"timeout": "2s", "requeuingStrategy": {"backoffBaseSeconds": 1, "backoffLimitCount": 1}})
)
#: For jobs that do. This timeout outlasts any scenario.
patient = environment(Kueue(waitForPodsReady={"timeout": "30m", "recoveryTimeout": "1s", "blockAdmission": True}))


def pods_ready(work):
    return has_workload(work, "with its pods ready", lambda obj: is_true(obj, "PodsReady"))


@gate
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


@gate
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


@gate
@patient
def test_job_that_stops_being_ready_is_evicted(cluster, kueue):
    """A job whose pod turns unready is evicted when recoveryTimeout has passed."""
    work = cluster.create(job(kueue.queue(cpu="100m")))
    cluster.eventually(pods_ready(work))

    work.set_ready(False)
    cluster.eventually(evicted(work, "PodsReadyTimeout"))


@gate
@patient
@alone
def test_pods_block_admission_until_the_last_is_ready(cluster, kueue):
    """A plain pod and a pod group are PodsReady only when all their pods are, and block others until then."""
    queue = kueue.queue(cpu=1)
    quick, slow = (cluster.create(pod(queue, group=("pair", 2), ready=each)) for each in (True, False))
    cluster.eventually(ready(quick) & running(slow))
    single = cluster.create(pod(queue, ready=False))
    cluster.never(pods_ready(quick) | reserved(single), until=declined(single, "PodsReady"))

    slow.set_ready()
    cluster.eventually(pods_ready(quick) & running(single) & ~pods_ready(single))
    single.set_ready()
    cluster.eventually(pods_ready(single))


@gate
@impatient
def test_deactivating_an_evicted_workload_ends_its_back_off(cluster, kueue):
    """A Workload that has timed out forgets its retries when it is deactivated, and is not evicted a second time."""
    work = cluster.create(workload(kueue.queue(cpu="100m")))
    retried = has_workload(work, "that counts a retry", lambda obj: dig(obj, "status", "requeueState", "count") == 1)
    cluster.eventually(evicted(work, "PodsReadyTimeout") & retried)

    work.patch({"spec": {"active": False}})
    cluster.eventually(evicted(work, "PodsReadyTimeout") & ~retried)
