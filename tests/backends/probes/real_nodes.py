"""What only a real cluster can show. Run by test_kind.py."""

from abeyance import GPU, Node, alone, declined, dig, has_pod, job, nodes, pod, running, succeeded
from abeyance.kube import Ref
from abeyance.waiting import poll


@nodes(Node(name="each", count=4, resources={GPU: "1"}, taints=["example.com/lent=yes:NoExecute"]))
def test_every_node_can_be_lent(cluster, kueue):
    tolerant = kueue.flavor(tolerations=[{"key": "example.com/lent", "operator": "Exists"}])
    work = cluster.create(job(kueue.queue({tolerant: {"cpu": 1, GPU: 4}}), pods=4, gpus=1))
    cluster.eventually(running(work, 4, on=cluster.nodes.names["each"]))


@nodes(Node(name="gpu", resources={GPU: "2"}))
def test_gpus_outlast_a_restart_of_the_kubelet(cluster):
    [name] = cluster.nodes.names["gpu"]
    node = Ref("v1", "Node", name)
    cluster.session.lease.backend.run_on_node(cluster.name, name, "systemctl", "restart", "kubelet")
    # A kubelet writes this only at some restarts, so the test stands in for it.
    cluster.kube.patch(node, {"status": {"capacity": {GPU: "0"}, "allocatable": {GPU: "0"}}}, status=True)
    poll("the GPUs to return", lambda: dig(cluster.kube.get(node), "status", "allocatable", GPU) == "2")
    cluster.eventually(running(cluster.create(pod(gpus=2))))


def test_pods_reach_the_endpoint(cluster):
    host, port = cluster.session.lease.backend.endpoint(cluster.name).server.removeprefix("https://").split(":")
    caller = pod()
    caller["spec"]["containers"][0]["command"] = ["sh", "-c", f"nc {host} {port} </dev/null && echo reached"]
    cluster.eventually(succeeded(cluster.create(caller)))
    assert cluster.pod_logs() == {"pod-1/main": "reached\n"}


def test_nodes_pull_from_the_mirror(cluster):
    other = pod()
    other["spec"]["containers"][0]["image"] = "quay.io/example/only-in-the-mirror:1"
    other["spec"]["securityContext"]["runAsUser"] = 1000
    cluster.eventually(running(cluster.create(other)))


@alone
def test_pause_stops_the_process(cluster, kueue):
    backend = cluster.session.lease.backend
    [operator] = backend.operator(cluster.name, "kueue").pods()

    def stopped():
        states = backend.run_on_node(cluster.name, operator["spec"]["nodeName"], "busybox", "ps", "-o", "stat,comm")
        return any(line.startswith("T") and "manager" in line for line in states.splitlines())

    with kueue.operator.paused():
        poll("Kueue to stop", stopped)
    assert not stopped()
    work = cluster.create(job(kueue.queue(cpu="1m")))
    cluster.never(has_pod(work), until=declined(work))
    assert work.namespace in kueue.operator.log()
