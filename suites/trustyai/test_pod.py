"""The pod that an evaluation gets."""

import shlex

from abeyance import (
    AS_SHIPPED,
    GPU,
    ApiError,
    Node,
    completed,
    core,
    environment,
    extended,
    has_pod,
    lm_eval_job,
    nodes,
    running,
    unschedulable,
)

pytestmark = environment(AS_SHIPPED)


@core
def test_evaluation_pod_has_the_requests_and_labels_of_its_job(cluster):
    """What an evaluation asks for, and its labels, reach its pod."""
    job = cluster.create(lm_eval_job(cpu="150m", labels={"team": "safety"}))
    cluster.eventually(running(job))

    pod = job.pods()[0].read()
    assert pod["spec"]["containers"][0]["resources"]["requests"]["cpu"] == "150m"
    assert pod["metadata"]["labels"]["team"] == "safety"


@extended
def test_evaluation_runs_under_restricted_pod_security(cluster):
    """An evaluation's pod is accepted in a namespace that enforces the restricted level."""
    wanted = lm_eval_job()
    enforced = {"pod-security.kubernetes.io/enforce": "restricted"}
    wanted["metadata"]["namespace"] = cluster.add_namespace("restricted", labels=enforced)
    cluster.eventually(running(cluster.create(wanted)))


@extended
@nodes(Node(name="accelerator", resources={GPU: "1"}))
def test_evaluation_waits_for_a_free_gpu(cluster):
    """An evaluation whose pod finds every GPU taken waits, and runs once one is free."""
    first = cluster.create(lm_eval_job(gpus=1))
    cluster.eventually(running(first))
    second = cluster.create(lm_eval_job(gpus=1))
    cluster.never(running(second), until=unschedulable(second, GPU))

    first.delete()
    cluster.eventually(running(second))


@extended
def test_model_argument_is_not_read_by_a_shell(cluster):
    """A model argument with a semicolon is quoted or refused, and never ends the pod's command."""

    def splits(pod):
        arguments = pod["spec"]["containers"][0]["args"]
        return arguments[0] == "sh" and ";" in shlex.shlex(arguments[-1], posix=True, punctuation_chars=True)

    try:
        job = cluster.create(lm_eval_job(modelArgs=[{"name": "pretrained", "value": "a;b"}]))
    except ApiError:
        with cluster.refuses('modelArgs.*"a;b"'):
            raise
    else:
        cluster.never(has_pod(job, "whose shell line has a bare ;", splits), until=has_pod(job) | completed(job))


@extended
def test_evaluation_cannot_put_itself_online(cluster):
    """Without `allowOnline`, HF_HUB_OFFLINE is 1 in the pod, whatever the evaluation's own environment says."""

    def online(pod):
        variables = {each["name"]: each.get("value") for each in pod["spec"]["containers"][0]["env"]}
        return variables.get("HF_HUB_OFFLINE") != "1"

    job = cluster.create(lm_eval_job(env={"HF_HUB_OFFLINE": "0"}))
    cluster.never(has_pod(job, "that may go online", online), until=has_pod(job))
