from abeyance import Kueue, environment, job, running, suspended
from abeyance.systems.jobset.install import JobSetOperator
from abeyance.systems.kubeflow.install import MPIOperator


@environment(Kueue(), JobSetOperator(), MPIOperator())
def test_job_runs(cluster, kueue, kueuectl):
    runs = cluster.create(job(kueue.queue(cpu="100m")))
    cluster.eventually(running(runs))
    kueuectl.run("stop", runs.workload())
    cluster.eventually(suspended(runs))
