"""The TrustyAI operator as its administrator sees it, and the environments that its scenarios run in."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from abeyance import timeouts
from abeyance.backends import Package
from abeyance.environments import Environment
from abeyance.environments.inventory import exchange
from abeyance.errors import NotRun, SetupError
from abeyance.history import Obj, dig
from abeyance.kube import ApiError
from abeyance.scenario import claims
from abeyance.scenario.cluster import Cluster
from abeyance.scenario.conditions import unschedulable
from abeyance.scenario.findings import Broken
from abeyance.scenario.handle import Handle
from abeyance.scenario.holds import Hold, hold, nudge, updating_status
from abeyance.systems.kueue.install.component import Kueue
from abeyance.systems.trustyai.install.component import TrustyAI
from abeyance.systems.trustyai.kinds import FRAMEWORK, JOB_MANAGER, checking_interval, services_on
from abeyance.systems.trustyai.scenario.evaluations import lm_eval_job, reports_started


def with_job_manager(framework: str = FRAMEWORK) -> Environment:
    """The job manager on, and Kueue told of LMEvalJobs by this entry in its `externalFrameworks`."""
    return Environment((TrustyAI(job_manager=True), Kueue(integrations={"externalFrameworks": [framework]})))


#: The operator and Kueue, both as shipped.
# TrustyAI comes first, so that one that cannot be fetched is reported before Kueue is.
AS_SHIPPED = Environment((TrustyAI(), Kueue()))
#: The operator with its job manager on, and Kueue told of LMEvalJobs.
WITH_JOB_MANAGER = with_job_manager()
#: The operator with its job manager off, and no Kueue.
# It is off whatever the manifests say, so that a scenario, and not set-up, finds what it does to them.
WITHOUT_KUEUE = Environment((TrustyAI(job_manager=False),), without=("kueue",))


class TrustyAIAdmin:
    """The `trustyai` fixture."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.operator = cluster.operator("trustyai")
        #: Seconds within which it has looked at every pod, and acted.
        self.next_poll = timeouts.PROMPT + checking_interval(cluster.info)

    def reinstall(self, component: TrustyAI) -> None:
        """Claim that the operator comes up in another configuration, which then stays until the scenario ends."""
        session, name = self.cluster.session, self.cluster.name
        backend, original = session.lease.backend, session.lease.packages["trustyai"]
        if backend.borrowed:
            if component.job_manager not in (None, JOB_MANAGER in services_on(self.cluster.info)):
                raise NotRun("it reconfigures the operator, which is never done to someone's own cluster")
            return
        package = component.package(backend.artifacts)
        if package.objects == original.objects:
            return
        with self.operator.killed():
            session.held.callback(exchange, backend, name, package, original)
            if exited := self._try(original, package):
                exchange(backend, name, package, original)
            backend.operator(name, "trustyai").kill()  # The end of the fault starts it.
        claim = f"the operator comes up with --enable-services {','.join(package.info.config['services'])}"
        with session.findings.claiming(claim):
            if exited:
                raise Broken("no-crash", claim, exited)
        session.recording.note("claim", claim, name)

    def risk_a_crash(self) -> None:
        """Raises NotRun on someone's own cluster: a job that crashes the operator does so again at each restart."""
        if self.cluster.session.lease.backend.borrowed:
            raise NotRun("it can leave the operator crashing, which is never risked on someone's own cluster")

    def require_unknown_to_kueue(self) -> None:
        """Raises NotRun if Kueue has been told of LMEvalJobs, since it then leaves their pods alone."""
        config = self.cluster.info.components["kueue"].config
        if FRAMEWORK in dig(config, "integrations", "externalFrameworks", default=()):
            raise NotRun("it needs a Kueue without LMEvalJob in its externalFrameworks")

    def unplaced(self) -> Handle:
        """A started evaluation whose pod fits no node, so that `report_pod` can speak for the kubelet."""
        job = self.cluster.create(lm_eval_job(cpu="1M"))
        claims.eventually(reports_started(job) & unschedulable(job))
        return job

    def report_pod(self, job: Handle, *, driver: int, main: int | None = None) -> None:
        """As the kubelet: the init container has exited with `driver`, and the evaluation, if it began, with `main`."""

        def container(name: str, code: int | None) -> list[Obj]:
            ended = {"terminated": {"exitCode": code, "reason": "Error" if code else "Completed"}}
            state = {"waiting": {"reason": "PodInitializing"}} if code is None else ended
            return [{"name": name, "state": state, "image": name, "imageID": "", "ready": False, "restartCount": 0}]

        status = {
            "phase": "Failed" if driver or main else "Succeeded",
            "initContainerStatuses": container("driver", driver),
            "containerStatuses": container("main", main),
        }
        (pod,) = job.job_kind.pods(job.first, self.cluster.now(["Pod"]))
        Handle(self.cluster, pod.object).patch({"status": status}, status=True)

    @contextmanager
    def slow_to_stop(self, job: Handle) -> Iterator[Hold]:
        """For the block, the evaluation's pod goes on running once it is deleted: its node cannot report its end."""
        if not self.cluster.session.lease.backend.audit_log(self.cluster.name):
            raise NotRun("it holds a kubelet's write, and only an audit log can show that to be refused")
        (pod,) = job.pods()
        try:
            with hold(self.cluster, updating_status("Pod", phase="Failed")) as held:
                yield held
        finally:
            with suppress(ApiError):  # A kubelet tries again by itself, so the pod may have gone. kwok does not.
                nudge(pod)

    def _try(self, original: Package, package: Package) -> str:
        """Install it. Returns the operator's last words if it exits."""
        backend, name = self.cluster.session.lease.backend, self.cluster.name
        try:
            exchange(backend, name, original, package)
        except SetupError as error:
            if backend.problem() or backend.operator(name, "trustyai").incarnation():
                raise
            errors = [line for line in self.operator.log().splitlines() if "\tERROR\tsetup\t" in line]
            return f"it exited: {errors[-1].partition('setup')[2].strip()}" if errors else str(error)
        return ""
