"""The local backend's clusters: private, on loopback, and gone when the run is."""

import json
import re
import shlex
import signal
import ssl
import stat
import subprocess
import sys
from functools import partial
from pathlib import Path

import psutil
import pytest
import urllib3
from running import COMMAND

from abeyance import paths
from abeyance.artifacts import Artifacts
from abeyance.backends import SCENARIO_LABEL
from abeyance.history import dig, is_true
from abeyance.kube import Kube, Ref
from abeyance.reporting.conformance import read_conformance
from abeyance.systems.kueue.install.component import Kueue
from abeyance.waiting import poll

pytestmark = pytest.mark.live

QUICK = "test_job_without_quota_starts_no_pod"
PANICS = "#!/bin/sh\necho 'panic: at once'\nexit 2\n"


@pytest.fixture
def kubeconfig(keeper):
    export = next(line for line in keeper.up.output.splitlines() if line.startswith("export KUBECONFIG="))
    return Path(shlex.split(export)[1].partition("=")[2])


def test_up_gives_the_topologys_nodes(keeper, kubeconfig):
    assert keeper.abeyance("up").status == 0
    node = Kube(kubeconfig).get(Ref("v1", "Node", "main-gpu-1"))
    assert is_true(node, "Ready")
    assert dig(node, "status", "allocatable", "nvidia.com/gpu") == "4"
    assert dig(node, "spec", "taints") == [{"key": "nvidia.com/gpu", "value": "present", "effect": "NoSchedule"}]


def test_pod_that_was_marked_unready_recovers_as_under_a_kubelet(kubeconfig):
    kube = Kube(kubeconfig)
    spec = {"nodeName": "main-gpu-1", "containers": [{"name": "main", "image": "none"}]}
    metadata = {"name": "recovers", "namespace": "default"}
    pod = Ref.of(kube.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}))
    poll("the pod", lambda: is_true(kube.get(pod), "Ready"))
    # What the node controller writes when it doubts a node.
    marked = kube.patch(pod, {"status": {"conditions": [{"type": "Ready", "status": "False"}]}}, status=True)
    assert not is_true(marked, "Ready")
    poll("the pod, again", lambda: is_true(kube.get(pod), "Ready"))
    kube.delete(pod)


def test_servers_listen_on_loopback_only(keeper):
    listening = [each for server in keeper.servers() for each in server.net_connections() if each.status == "LISTEN"]
    assert len(listening) >= 6
    assert {each.laddr.ip for each in listening} == {"127.0.0.1"}


def test_credentials_are_the_users_alone(kubeconfig):
    secret = [file for pattern in ("*kubeconfig", "*.key", "tokens.csv") for file in kubeconfig.parent.rglob(pattern)]
    assert len(secret) > 8
    assert {stat.S_IMODE(file.stat().st_mode) for file in secret} == {0o600}
    assert stat.S_IMODE(kubeconfig.parent.parent.stat().st_mode) == 0o700


def test_servers_refuse_a_stranger(kubeconfig):
    folder = kubeconfig.parent
    http = urllib3.PoolManager(ssl_context=ssl.create_default_context(cafile=folder / "ca.crt"), retries=False)
    api, etcd = ((folder / "ports" / name).read_text() for name in ("api", "etcd"))
    assert http.request("GET", f"https://127.0.0.1:{api}/api/v1/secrets").status == 403
    with pytest.raises(urllib3.exceptions.HTTPError):
        http.request("GET", f"https://127.0.0.1:{etcd}/version")


def test_plain_pytest_works_from_the_checkout(keeper):
    out = keeper.folder / "plain"
    ran = keeper.execute([sys.executable, "-m", "pytest", "-k", QUICK, f"--abeyance-out={out}"], out, cwd=paths.DATA)
    assert ran.status == 0, ran.output
    assert ran.results[QUICK]["id"] == f"suites/kueue/test_suspension.py::{QUICK}"


def test_kept_cluster_loses_its_scenarios_namespaces_when_the_run_ends(keeper, kubeconfig):
    assert keeper.abeyance("hunt", "kueue", "-k", QUICK, "--count", 3, "-n", 2).status == 0
    left = Kube(kubeconfig).list(Ref("v1", "Namespace"), selector=SCENARIO_LABEL)[0]
    assert [each["metadata"]["name"] for each in left if "deletionTimestamp" not in each["metadata"]] == []


@pytest.mark.skipif(psutil.virtual_memory().available < 12 * 2**30, reason="needs memory for two sets of clusters")
def test_fifth_worker_brings_a_second_cluster_and_both_leave_only_their_logs(user):
    ran = user.abeyance("hunt", "kueue", "-k", QUICK, "--count", 10, "-n", 5)
    assert (ran.status, ran.output.count("starting main")) == (0, 2), ran.output
    logs = [each.read_text() for each in ran.out.glob("logs/*/main/kueue.log")]
    namespaces = [set(re.findall(r'"namespace":"(ab-\w+)"', each)) for each in logs]
    assert len(logs) == 2 and all(namespaces) and sum(map(len, namespaces)) == 10
    assert user.servers() == []


def test_build_that_exits_at_start_has_failed_and_is_shown_once(user):
    stand_in = user.folder / "stand-in-manager"
    stand_in.write_text("#!/bin/sh\necho 'cannot start'\necho 'unknown field in the configuration'\nexit 1\n")
    stand_in.chmod(0o755)
    ran = user.abeyance("run", "kueue", "--profile", "core", "--use", f"kueue.binary={stand_in}", "-n", "2")
    assert ran.status == 1
    results = read_conformance(ran.out).scenarios
    assert {(each.verdict, *(broken.check for broken in each.violations)) for each in results} == {
        ("failed", "no-crash")
    }
    assert all("with v0.17.8's manifests" in each.clusters["main"]["components"]["kueue"]["source"] for each in results)
    assert ran.output.count("unknown field in the configuration") == 1
    assert ran.output.count("cannot start") == 2  # The log's first line is also the headline.
    assert ran.output.count("starting main") == 1
    assert user.servers() == []


@pytest.mark.parametrize(
    ("command", "program", "status"),
    [(["up"], PANICS, 1), (["watch", "true"], PANICS, 1), (["up"], "not a program", 3)],
)
def test_other_commands_judge_a_start_alike(user, command, program, status):
    stand_in = user.folder / "stand-in-manager"
    stand_in.write_text(program)
    stand_in.chmod(0o755)
    ran = user.abeyance(command[0], "--use", f"kueue.binary={stand_in}", *command[1:])
    assert (ran.status, ran.output.count("panic: at once")) == (status, int(status == 1)), ran.output
    assert user.servers() == []


def test_kept_cluster_holds_only_the_manifests_that_are_asked_for(keeper, kubeconfig):
    shipped = Kueue.manifests(Artifacts({}, print))
    webhook = next(each for each in shipped if each["kind"] == "ValidatingWebhookConfiguration")
    added = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "added", "namespace": "kueue-system"}}
    file = keeper.folder / "edited.json"
    file.write_text(json.dumps({"kind": "List", "items": [added, *(each for each in shipped if each is not webhook)]}))

    def present_after(*options):
        ran = keeper.abeyance("up", *options)
        assert ran.status == 0, ran.output
        found = (Kube(kubeconfig).list(Ref(each["apiVersion"], each["kind"]))[0] for each in (webhook, added))
        return {each["metadata"]["name"] for objects in found for each in objects} & {"added", Ref.of(webhook).name}

    assert present_after("--use", f"kueue.manifests={file}") == {"added"}
    assert present_after() == {Ref.of(webhook).name}


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_a_run_that_is_ended(user, ending):
    (user.folder / "stuck.py").write_text(
        "import pathlib\nfrom abeyance import admitted, job\n"
        "def test_stuck(cluster, kueue):\n"
        "    work = cluster.create(job(kueue.queue(cpu=0)))\n"
        "    pathlib.Path('started').write_text('.')\n"
        "    cluster.eventually(admitted(work), within=300)\n"
    )
    subprocess.run(["mkfifo", user.folder / "started"], check=True)
    command = [*COMMAND, "run", "stuck.py", "-n", "0", "--out", "out"]
    # A shell starts a background job with SIGINT ignored, and its children inherit that.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, cwd=user.folder, env=user.env, stdout=subprocess.DEVNULL, preexec_fn=heed) as run:
        (user.folder / "started").read_text()
        family = psutil.Process(run.pid).children()
        assert len(user.servers()) == 6
        run.send_signal(ending)
        assert run.wait(120) == (-ending if ending == signal.SIGKILL else 3)
    psutil.wait_procs(family, timeout=30)
    assert user.servers() == []
    assert not list((user.cache / "runs").glob("run-*"))
    checked = user.abeyance("check", "out")
    assert (checked.status, "cut off" in checked.output) == (3, True)
