"""Scenarios that begin with a team's own YAML."""

from pathlib import Path

from abeyance import dig, pending, running

QUEUES = Path(__file__).with_name("queues")
JOB = """
apiVersion: batch/v1
kind: Job
metadata:
  name: index
  namespace: search
  labels: {kueue.x-k8s.io/queue-name: training, kueue.x-k8s.io/priority-class: urgent}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.invalid/index, resources: {requests: {cpu: 2}}}]
"""


def test_job_borrows_across_files(cluster):
    queues = cluster.apply(QUEUES)
    work = cluster.apply(JOB)["index"]
    cluster.eventually(running(work))
    assert work.namespace == queues["search/training"].namespace
    assert dig(work.pods()[0].first.object, "spec", "nodeName") == queues["big-1"].name
    assert work.workload().read()["spec"]["priority"] == 100


def test_job_that_is_too_large(cluster):
    """It asks for more than the whole cohort has."""
    work = cluster.apply(JOB.replace("cpu: 2", "cpu: 3"), QUEUES)["index"]
    cluster.never(pending(work), until=running(work))
