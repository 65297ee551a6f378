from abeyance import Kueue, environment, finished, job, running
from abeyance.systems.jobset.install import JobSetOperator
from abeyance.systems.kubeflow.install import MPIOperator


@environment(Kueue(), JobSetOperator(), MPIOperator())
def test_job_runs(cluster, kueue, kueuectl):
    runs = cluster.create(job(kueue.queue(cpu="100m")))
    cluster.eventually(running(runs))
    assert runs.workload().name in kueuectl.run("list", "workloads", "--all-namespaces")
    runs.succeed()
    cluster.eventually(finished(runs))
