"""Whose fault it is when an operator exits while it is being installed."""

import pytest

from abeyance.backends import Package, Topology
from abeyance.backends.base import ImageChoice
from abeyance.backends.in_cluster.operator import DeployedOperator, Placement
from abeyance.backends.local.process import Process
from abeyance.environments.crashes import CrashedAtStart, blame
from abeyance.environments.failures import Failures
from abeyance.environments.state import BackendState
from abeyance.errors import Exited, SetupError
from abeyance.history import ComponentInfo
from abeyance.waiting import poll

PANIC = "starting\npanic: nil map 0xc0001\n\ngoroutine 1 [running]:\n" + "frame\n" * 50


class StandInBackend:
    topology, clusters = Topology.load("single", None), ("main",)

    def __init__(self, problem=None):
        self.problem = lambda: problem

    def kube(self, _):
        return self

    def text(self, _):
        return "ok"


def package(objects=(), **fields):
    return Package("kueue", ComponentInfo(source="mine"), list(objects), "manager", None, "k:1", None, None, **fields)


def blamed(log, *, supplied=True, problem=None):
    state = BackendState("local", "", "", kubernetes={"main": "v1.34.3"})
    return blame(Exited("it exited", "kueue", log), StandInBackend(problem), state, [package(supplied=supplied)])


def test_supplied_build_has_failed_with_the_start_of_its_panic():
    crash = blamed(PANIC)
    assert crash.violation.check == "no-crash"
    assert crash.violation.summary.splitlines()[1] == "  panic: nil map 0xc0001"
    assert crash.clusters["main"].components["kueue"].source == "mine"


@pytest.mark.parametrize(
    ("log", "facts"),
    [
        (PANIC, {"supplied": False}),
        (PANIC, {"problem": "etcd has exited"}),
        ("listen tcp 127.0.0.1:20001: bind: address already in use", {}),
        ("exec /manager: no such file or directory", {}),
        ("manager: /lib/libc.so.6: version `GLIBC_2.38' not found", {}),
    ],
)
def test_exit_that_says_nothing_of_a_supplied_build_is_inconclusive(log, facts):
    assert isinstance(blamed(log, **facts), SetupError)


def test_only_the_replaced_one_of_several_images_is_supplied():
    spec = {"template": {"spec": {"containers": [{"image": "db:1"}]}}}
    store = {"kind": "Deployment", "metadata": {"name": "db"}, "spec": spec}
    images = {"k:1": ImageChoice("mine:1", False), "db:1": ImageChoice("db:1", True)}
    several = package([store], images=images, supplied=True)
    assert (several.is_supplied("kueue"), several.is_supplied("kueue.db")) == (True, False)


def test_one_crash_is_shown_once_and_in_the_same_words(tmp_path):
    first, again, other = blamed(PANIC), blamed(PANIC.replace("c0001", "c0ff2")), blamed("panic: another")
    Failures(tmp_path).remember("environment", again)
    with pytest.raises(CrashedAtStart) as stored:
        Failures(tmp_path).repeat("environment")

    told = [Failures(tmp_path).to_report(each) for each in (first, stored.value, other)]

    assert [each.repeated for each in told] == [False, True, False]
    assert (told[1].violation, told[1].clusters) == (first.violation, first.clusters)


@pytest.mark.parametrize(("ending", "own"), [("exit 2", True), ("exit 0", True), ("kill -9 $$", False), ("/", False)])
def test_process_tells_its_own_exit_from_being_killed(tmp_path, ending, own):
    process = Process(tmp_path)
    process.log.write_text("panic: of an earlier build\n")
    process.launch(["/bin/sh", "-c", f"echo mine; {ending}"])
    with pytest.raises(SetupError) as caught:
        poll("nothing", lambda: False, problem=process.start_failure)
    assert getattr(caught.value, "log", None) == ("mine\n" if own else None)


@pytest.mark.parametrize(
    ("reason", "code", "own"), [("Error", 2, True), ("OOMKilled", 137, False), ("StartError", 128, False)]
)
def test_pod_tells_its_own_exit_from_being_killed(tmp_path, reason, code, own):
    Placement("system", "manager", "manager", "", 1).write(tmp_path)
    operator = DeployedOperator(None, tmp_path)
    last = {"terminated": {"reason": reason, "exitCode": code}}
    status = {"name": "manager", "state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": last}
    operator.pods = lambda: [{"status": {"containerStatuses": [status]}}]
    operator._lines = lambda _: ["2026 panic: mine"]
    assert getattr(operator.problem(), "log", None) == ("panic: mine" if own else None)
