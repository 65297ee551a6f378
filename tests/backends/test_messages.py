"""What keeps a backend from starting is said with its remedy, and leaves nothing behind."""

import shutil
import socket
import subprocess

import pytest
from running import COMMAND

from abeyance.artifacts import Artifacts
from abeyance.files import write_private
from abeyance.kube.kubeconfig import kubeconfig

pytestmark = pytest.mark.live

#: Two environments.
RUN = ("run", "kueue", "-k", "test_suspension or test_shared_cluster")
KIND = (*RUN, "--backend", "kind", "--pack-releases")


@pytest.fixture(autouse=True)
def cached():
    """Some of these tests take away PATH."""
    from abeyance import Kueue

    Kueue().package(Artifacts({}, print))


def assert_said(ran, user, status, *phrases):
    assert ran.status == status, ran.output
    assert "Traceback" not in ran.output
    for phrase in phrases:
        assert phrase in ran.output
    assert not list(user.cache.glob("runs/run-*"))


def test_no_engine(user):
    user.env |= {"PATH": str(user.folder), "KIND_EXPERIMENTAL_PROVIDER": ""}
    assert_said(user.abeyance(*KIND), user, 3, "kind needs docker or podman, and PATH has none; install one")


@pytest.mark.skipif(not shutil.which("podman"), reason="needs podman")
def test_stopped_engine(user):
    user.env |= {"KIND_EXPERIMENTAL_PROVIDER": "podman", "CONTAINER_HOST": f"unix://{user.folder}/stopped.sock"}
    assert_said(user.abeyance(*KIND), user, 3, "could not reach podman; check that `podman ps` works")


def test_too_few_inotify_instances(user):
    own_limits = ["unshare", "--user", "--map-root-user", "sh", "-c"]
    lower = "echo 8 > /proc/sys/user/max_inotify_instances"
    if not shutil.which("unshare") or subprocess.run([*own_limits, lower], capture_output=True).returncode:
        pytest.skip("needs a user namespace, in which a limit can be lowered for the test alone")
    user.env |= {"PATH": "/usr/bin", "KIND_EXPERIMENTAL_PROVIDER": "none"}
    ran = user.execute([*own_limits, f'{lower}; exec "$@"', "-", *COMMAND, *KIND], None)
    assert_said(ran, user, 3, "8 free, and 4 node(s) need 80", "sysctl fs.inotify.max_user_instances")


@pytest.fixture
def dead_server():
    """A port of ours on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"https://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def existing(user, dead_server):
    config = kubeconfig("staging", dead_server, "", "token")
    config["clusters"][0]["cluster"].pop("certificate-authority-data")
    config["contexts"].append({"name": "production", "context": config["contexts"][0]["context"]})
    return *RUN, "--backend", "existing", "--kubeconfig", write_private(user.folder / "config", config)


def test_misspelt_context(user, existing):
    ran = user.abeyance(*existing, "--context", "stagin")
    assert_said(ran, user, 2, "config: unknown context 'stagin'; did you mean 'staging'?")


def test_current_context_is_not_assumed(user, existing):
    assert_said(user.abeyance(*existing), user, 2, "name one with --context: staging, production")


def test_kubeconfig_of_the_environment_is_not_assumed(user, existing):
    user.env["KUBECONFIG"] = str(existing[-1])
    assert_said(user.abeyance(*existing[:-2]), user, 2, "needs --kubeconfig FILE")


def test_context_of_a_cluster_that_is_down(user, existing):
    ran = user.abeyance(*existing, "--context", "staging")
    assert_said(ran, user, 3, "context staging does not lead to a cluster; check --context")
