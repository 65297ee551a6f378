"""One pod, run before any scenario, so that a cluster that cannot run ours is not taken for a faulty operator."""

from abeyance.backends.in_cluster.pods import shell_pod
from abeyance.errors import SetupError
from abeyance.history import Obj, condition, dig
from abeyance.kube import ApiError, Kube, Ref
from abeyance.waiting import poll


def trial_pod(namespace: str) -> Obj:
    return shell_pod("trial", {"name": "trial", "namespace": namespace}, "echo a | sed p | grep a")


def run_trial(kube: Kube, pod: Obj) -> None:
    """Raises SetupError."""
    image = pod["spec"]["containers"][0]["image"]
    try:
        now = kube.create(pod)
    except ApiError as error:
        raise SetupError(f"the cluster refuses scenarios' pods: {error.message}") from None

    def ended() -> bool:
        now.update(kube.get(Ref.of(pod)))
        # A Kueue that holds every pod gates this one too.
        if now["status"]["phase"] == "Succeeded" or now["spec"].get("schedulingGates"):
            return True
        raise SetupError(dig(condition(now, "PodScheduled"), "message", default=now["status"]["phase"]))

    def problem() -> str | None:
        waiting = dig(now, "status", "containerStatuses", 0, "state", "waiting", default={})
        if "Image" in waiting.get("reason", ""):
            remedy = "name one that it can with --pod-image, or give --pull-secret"
            return f"the cluster cannot pull {image}; {remedy}\n  {waiting.get('message', '')}"
        if "Error" in waiting.get("reason", "") or now["status"]["phase"] == "Failed":
            return f"a pod of {image} fails; it needs sh, sed and grep, as any user\n  {waiting.get('message', '')}"
        return None

    poll(f"a pod of {image} to run", ended, problem=problem)
