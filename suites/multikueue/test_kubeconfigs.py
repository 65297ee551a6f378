"""A manager uses a worker's kubeconfig only if it is safe, and says when it does not work."""

import pytest

from abeyance import (
    Kueue,
    condition,
    connected,
    core,
    disconnected,
    extended,
    gate,
    has_condition,
    on_multikueue,
    relies_on,
    synced,
)

pytestmark = on_multikueue

PLUGIN = {"apiVersion": "client.authentication.k8s.io/v1", "command": "no-such-plugin", "interactiveMode": "Never"}


@core
@pytest.mark.parametrize(
    ("part", "entry", "complaint"),
    [
        pytest.param("user", {"tokenFile": "no-such-token"}, "tokenFile", id="token-file"),
        pytest.param("user", {"exec": PLUGIN}, "exec plugins", id="exec"),
        pytest.param("user", {"token": None, "username": "someone", "password": "made-up"}, "basic auth", id="basic"),
        pytest.param("cluster", {"insecure-skip-tls-verify": True}, "insecure TLS", id="unverified"),
        pytest.param("cluster", {"certificate-authority": "no-such-ca"}, "file paths", id="ca-file"),
    ],
)
@relies_on(Kueue, featureGates={"MultiKueueAllowInsecureKubeconfigs": False})
def test_unsafe_kubeconfig_is_refused(cluster, multikueue, part, entry, complaint):
    """A kubeconfig that reads the manager's files, runs a program or weakens the connection is refused, with why."""
    worker = multikueue.workers[0]
    config = worker.kubeconfig()
    config[f"{part}s"][0][part] |= entry

    member = worker.join(config)
    cluster.eventually(has_condition(member, "Active", False, reason="InsecureKubeConfig"))
    assert complaint in condition(member.read(), "Active")["message"]


@core
def test_mended_kubeconfig_brings_the_worker_in(cluster, multikueue):
    """A worker that turns the manager's token down is inactive, and becomes active once the Secret is mended."""
    worker = multikueue.workers[0]
    wrong = worker.kubeconfig()
    wrong["users"][0]["user"]["token"] = "made-up"
    member = worker.join(wrong)
    cluster.eventually(has_condition(member, "Active", False, reason="ClientConnectionFailed"))

    worker.replace_kubeconfig(worker.kubeconfig())
    cluster.eventually(has_condition(member, "Active"))


@extended
@gate
def test_worker_at_a_dead_address_stays_inactive(cluster, multikueue):
    """A worker whose Secret is changed to an address that refuses connections is not called active again."""
    worker = multikueue.workers[0]
    cluster.eventually(connected(worker))

    worker.replace_kubeconfig(worker.kubeconfig(dead=True))
    cluster.eventually(disconnected(worker))
    cluster.never(connected(worker), until=synced(worker.member))
