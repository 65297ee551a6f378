"""The scenario plays a manager from before the guard, and holds what no controller tries."""

from abeyance import creating, has_status, hold, job, on_multikueue, unsuspending

pytestmark = on_multikueue


def test_status_is_copied_onto_a_held_job(cluster, multikueue):
    with hold(cluster, unsuspending("Job")) as held:
        work = cluster.create(job(multikueue.queue(multikueue.workers[0])))
        copy = multikueue.running_copy(work)
        copy.cluster.eventually(has_status(copy, ready=1))
        held.await_refusal()
        work.patch({"status": copy.read()["status"]}, status=True)
        multikueue.survey()


def test_hold_refuses_nothing(cluster, multikueue):
    with hold(cluster, creating("Pod")):
        multikueue.run(job(multikueue.queue(multikueue.workers[0])))
