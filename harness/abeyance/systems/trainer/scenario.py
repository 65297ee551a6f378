"""TrainJobs and their runtimes."""

from typing import Any

from abeyance.history import Obj
from abeyance.scenario.cluster import Cluster
from abeyance.scenario.handle import Handle
from abeyance.systems.kueue.scenario.accepting import await_accepted
from abeyance.systems.kueue.scenario.jobs import pod_template, queued
from abeyance.systems.trainer.kinds import API, runtime_spec


def training_runtime(cluster: Cluster, node: Obj | None = None, *, cluster_wide: bool = False, **others: Obj) -> Handle:
    """Create a runtime, and return once a TrainJob may name it.

    `node` is its trainer's pod template, and each other keyword is that of a step beside the trainer.
    """
    kind = "ClusterTrainingRuntime" if cluster_wide else "TrainingRuntime"
    runtime = cluster.create({"apiVersion": API, "kind": kind, "spec": runtime_spec(node or pod_template(), others)})
    await_accepted(cluster, train_job(None, runtime, name="probe"))
    return runtime


def train_job(queue: Handle | None, runtime: Handle, *, name: str = "", **spec: Any) -> Obj:
    """A TrainJob of this runtime. Other keywords are its spec."""
    return queued(API, "TrainJob", queue, name, {"runtimeRef": {"kind": runtime.kind, "name": runtime.name}, **spec})
