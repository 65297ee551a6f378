"""One kept kind cluster, whose images come by upstream's names from a mirror."""

import json
import signal
import subprocess

import pytest
from running import COMMAND, User

from abeyance.artifacts import Artifacts
from abeyance.artifacts.images.pull import resolve
from abeyance.backends import POD_IMAGE
from abeyance.history import dig
from abeyance.kube import Kube, Ref
from abeyance.settings import Settings
from abeyance.waiting import poll

from .offline import ARTIFACTS, KUEUE_IMAGE, PROBES, containers, kueue_archive, mirror, sh

pytestmark = pytest.mark.live

QUICK = "test_job_that_fits_runs_to_completion"


@pytest.fixture(scope="module")
def registry(offline, tmp_path_factory):
    with mirror(folder := tmp_path_factory.mktemp("mirror")) as served:
        served.push(kueue_archive(folder), KUEUE_IMAGE)
        served.push(offline.busybox, POD_IMAGE)
        served.push(offline.busybox, "quay.io/example/only-in-the-mirror:1")
        yield served


@pytest.fixture(scope="module")
def options(offline, registry):
    return ["--backend", "kind", "--node-image", offline.node_image(), "--mirror", registry.url]


@pytest.fixture(scope="module")
def keeper(options, tmp_path_factory):
    before, someone = containers(), User(tmp_path_factory.mktemp("keeper"))
    someone.env["KUBECONFIG"] = str(someone.folder / "own-kubeconfig")
    try:
        up = someone.abeyance("up", *options)
        assert up.status == 0, up.output
        someone.kube = Kube(someone.cache / "kept/kind-single/main/user.kubeconfig")
        yield someone
    finally:
        someone.abeyance("down")
    assert containers() == before
    assert not {"own-kubeconfig", ".pytest-kind"} & {each.name for each in someone.folder.iterdir()}


def operator_image(keeper):
    [pod] = keeper.kube.list(Ref("v1", "Pod", namespace="kueue-system"))[0]
    return dig(pod, "spec", "containers", 0, "image")


def test_published_images_come_from_the_mirror(keeper, options, registry):
    ran = keeper.abeyance("run", "kueue", "-k", QUICK, *options)
    assert ran.status == 0, ran.output
    assert operator_image(keeper) == KUEUE_IMAGE
    digest = resolve(KUEUE_IMAGE, Artifacts({}, print, Settings(mirror=registry.url)))
    assert ran.cluster(QUICK)["components"]["kueue"]["fetched"] == {KUEUE_IMAGE: digest}
    assert "/v2/kueue/kueue/manifests/v0" in registry.log.read_text()
    records = map(json.loads, (ran.out / ran.results[QUICK]["history"]).read_text().splitlines())
    assert {"the scenario", "kueue-controller-manager", "job-controller"} <= {each.get("by") for each in records}
    assert "Started kubelet" in next(ran.out.glob("logs/*/main/node-*-worker.log")).read_text()


def test_real_nodes_are_lent_and_taken_back(keeper, options):
    ran = keeper.abeyance("run", "real_nodes.py", "-n", 2, *options, cwd=PROBES)
    assert [each["verdict"] for each in ran.results.values()] == ["passed"] * 5, ran.output
    for node in keeper.kube.list(Ref("v1", "Node"))[0]:
        assert not node["spec"].get("taints")
        assert "abeyance.dev/" not in json.dumps([node["metadata"]["labels"], node["metadata"]["annotations"]])
        assert "nvidia.com/gpu" not in node["status"]["capacity"]


@pytest.mark.parametrize("form", ["binary", "archive", "local image"])
def test_supplied_build_replaces_the_kept_one(keeper, options, tmp_path, form):
    name = f"localhost/example/kueue:{form.split()[0]}"
    if form == "binary":
        use, name = f"kueue.binary={ARTIFACTS.tool('kueue')}", "localhost/abeyance/kueue:"
    elif form == "archive":
        use = f"kueue.image={kueue_archive(tmp_path, name)}"
    else:
        sh("podman", "load", "--input", kueue_archive(tmp_path, name))
        use = "kueue.image=example/kueue:local"
    before = containers()
    up = keeper.abeyance("up", "--use", use, *options)
    assert up.status == 0, up.output
    assert operator_image(keeper).startswith(name)
    assert containers() == before


def test_image_that_cannot_be_pulled_is_one_message(user, options):
    before = containers()
    ran = user.abeyance("run", "kueue", "--use", "kueue.image=quay.io/example/absent:1", *options)
    assert ran.status == 3
    assert "cannot pull quay.io/example/absent:1" in ran.output
    assert "copy it to the mirror" in ran.output
    assert "starting" not in ran.output
    assert containers() == before


def test_run_that_is_killed_while_kind_is_at_work_leaves_nothing(user, options):
    before = containers()
    command = [*COMMAND, "run", "kueue", "-k", QUICK, *options]
    with subprocess.Popen(command, cwd=user.folder, env=user.env, stdout=subprocess.DEVNULL) as run:
        poll("the first node", lambda: containers() != before)
        run.send_signal(signal.SIGKILL)
    poll("the reaper", lambda: not list(user.cache.glob("runs/run-*")))
    assert containers() == before
    assert user.servers() == []
