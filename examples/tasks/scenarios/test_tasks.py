from tasks_extension import Tasks, task

from abeyance import core, environment, failed, has_pod, reports_suspended, succeeded

pytestmark = [core, environment(Tasks())]


def test_suspended_task_starts_no_pod(cluster):
    """A suspended Task has no pod until it is resumed."""
    work = cluster.create(task(suspend=True))
    cluster.never(has_pod(work), until=reports_suspended(work))

    work.resume()
    work.succeed()
    cluster.eventually(succeeded(work))


def test_task_fails_with_its_pod(cluster):
    """A Task whose pod fails has failed."""
    work = cluster.create(task())
    work.fail()
    cluster.eventually(failed(work))
