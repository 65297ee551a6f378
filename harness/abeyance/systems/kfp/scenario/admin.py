"""Kubeflow Pipelines as its user sees it."""

import tempfile
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from abeyance.backends import Node
from abeyance.errors import Inconclusive, NotRun
from abeyance.history import Obj
from abeyance.kube import Ref
from abeyance.scenario.cluster import Cluster
from abeyance.systems.kfp.install.parts import Access
from abeyance.systems.kfp.kinds.workflow import API, RUN_ID
from abeyance.systems.kfp.scenario.client import PipelinesApi
from abeyance.systems.kfp.scenario.compiling import build, compile_pipeline
from abeyance.systems.kfp.scenario.run import Run
from abeyance.systems.kueue.scenario.admin import KueueAdmin, Queue
from abeyance.systems.kueue.scenario.jobs import GPU
from abeyance.systems.kueue.scenario.queues import Quotas

#: For `nodes`: a node whose GPUs the scenario sets with `set_gpus`. It starts with none.
GPU_NODE = Node(name="adjustable", resources={GPU: "0"})

_PORT = 8888
_AGENT = "kfp.ml-pipeline-persistenceagent"


class KFPAdmin:
    """The `kfp` fixture."""

    def __init__(self, cluster: Cluster) -> None:
        session, backend = cluster.session, cluster.session.lease.backend
        access = Access.of(backend.artifacts.source("kfp"))
        self.cluster = cluster
        self.operator = cluster.operator("kfp")
        #: Where its runs' Workflows and pods are.
        self.namespace: str = access.namespace or cluster.info.components["kfp"].config["namespace"]
        cluster.visited.add(self.namespace)
        host = access.endpoint
        if not host:
            host = f"http://127.0.0.1:{session.held.enter_context(backend.operator(cluster.name, 'kfp').reach(_PORT))}"
        self._api = PipelinesApi(host, access.token, access.namespace, session.tag, access.ca)
        if backend.borrowed:
            session.held.callback(self._api.remove)
        self._count = 0

    def run(self, pipeline: Any, arguments: Obj | None = None, *, caching: bool | None = None, **options: Any) -> Run:
        """Compile and submit a pipeline: one of the SDK's, or the name of a source in fixtures/pipelines/.

        `options` go to such a source's `build`. `caching` is the SDK's `enable_caching`.
        """
        cluster, session = self.cluster, self.cluster.session
        self._count += 1
        name, image = f"{session.tag}-run-{self._count}", session.lease.backend.settings.pod_image
        with tempfile.TemporaryDirectory() as scratch:
            package = Path(scratch, "pipeline.yaml")
            source = build(pipeline, **options) if isinstance(pipeline, str) else pipeline
            compile_pipeline(source, package, tag=session.tag, image=image, selector=cluster.nodes.selector)
            with session.step(f"submit {name}"):
                run = self._api.submit(name, package, arguments or {}, caching)
        session.recording.note("step", f"submitted {name}", cluster.name, run=run, caching=caching)
        workflows = cluster.kube.list(Ref(API, "Workflow", namespace=self.namespace), selector=f"{RUN_ID}={run}")[0]
        if not workflows:
            raise Inconclusive(
                f"run {run} has no Workflow in {self.namespace}: check kfp.run-namespace and kfp.endpoint"
            )
        cluster.wrote(workflows[0])
        return Run(cluster, workflows[0], self._api)

    def set_gpus(self, count: int) -> None:
        """Give the scenario's GPU_NODE this many GPUs."""
        (name,) = self.cluster.nodes.names[GPU_NODE.name]
        amounts = {GPU: str(count)}
        status = {"status": {"capacity": amounts, "allocatable": amounts}}
        self.cluster.patch(f"give node {name} {count} GPU(s)", Ref("v1", "Node", name), status, status=True)

    def queue(self, kueue: KueueAdmin, *, gpus: int, **spec: Any) -> Queue:
        """A queue that executors can name, in which only GPUs are scarce. Other keywords go to `kueue.queue`."""
        name = self.cluster.unique("pipelines")
        return kueue.queue(self._quotas(kueue, gpus), name=name, namespace=self.namespace, **spec)

    def set_quota(self, kueue: KueueAdmin, queue: Queue, *, gpus: int) -> None:
        """Replace the queue's quota of GPUs."""
        kueue.set_quota(queue, self._quotas(kueue, gpus))

    def pause_agent(self) -> AbstractContextManager[None]:
        """Freeze the persistence agent for a block, so that the API hears nothing from any Workflow."""
        if (self.cluster.name, _AGENT) not in self.cluster.session.operators:
            raise NotRun("it pauses the persistence agent, which is never done to someone's own install")
        return self.cluster.operator(_AGENT).paused()

    def _quotas(self, kueue: KueueAdmin, gpus: int) -> Quotas:
        return {kueue.default_flavor: {"cpu": 8, "memory": "16Gi", GPU: gpus}}
