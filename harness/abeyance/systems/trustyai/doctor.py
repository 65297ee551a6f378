"""Whether LMEvalJobs on someone's cluster can be held and queued. It only reads, and asks for access reviews."""

from abeyance.backends.base import Diagnosis
from abeyance.backends.existing import access
from abeyance.files import parse_yaml
from abeyance.history import Obj, dig
from abeyance.kube import ApiError, Kube, Ref
from abeyance.kube.deployments import pod_of
from abeyance.settings import MAIN, Settings
from abeyance.systems.trustyai.install.manifests import services_of
from abeyance.systems.trustyai.kinds import FRAMEWORK, GROUP, JOB_MANAGER

_KUEUE_CONFIG = "controller_manager_config.yaml"
_VERBS = ("get", "list", "watch")


def diagnose(settings: Settings) -> list[Diagnosis]:
    """Examine the cluster of the user's kubeconfig. Raises InputError or Unreachable."""
    access.check(settings)
    return examine(access.connect(access.choose(settings, MAIN)))


def examine(kube: Kube) -> list[Diagnosis]:
    """One line for each question, with the fix where the answer is no."""
    try:
        deployments = kube.list(Ref("apps/v1", "Deployment"))[0]
    except ApiError as error:
        return [Diagnosis("TrustyAI", f"cannot look: {error.message}", "use an account that may list Deployments")]
    operators = [each for each in deployments if "LMES" in _services(each)]
    managers = [each for each in deployments if each["metadata"]["name"].endswith("kueue-controller-manager")]
    lines = [_job_manager(each, with_kueue=bool(managers)) for each in operators]
    if not operators:
        lines.append(Diagnosis("TrustyAI", "no operator found", "install the TrustyAI operator with the service LMES"))
    if not managers:
        remedy = f"install Kueue; with {JOB_MANAGER} on, TrustyAI exits without"
        return [*lines, Diagnosis("Kueue", "not found", remedy)]
    kueue = managers[0]
    up = dig(kueue, "status", "availableReplicas", default=0)
    remedy = "" if up else "see why its pods do not start"
    lines.append(Diagnosis("Kueue", f"{_named(kueue)}, {up} replica(s) available", remedy))
    for subject, check in (("externalFrameworks", _frameworks), ("Kueue reads LMEvalJobs", _access)):
        try:
            lines.append(Diagnosis(subject, *check(kube, kueue)))
        except ApiError as error:
            lines.append(Diagnosis(subject, f"cannot look: {error.message}", "ask as a cluster administrator"))
    return lines


def _services(deployment: Obj) -> list[str]:
    return [name for container in pod_of(deployment)["containers"] for name in services_of(container)]


def _job_manager(operator: Obj, *, with_kueue: bool) -> Diagnosis:
    services = _services(operator)
    where = f"{_named(operator)} (--enable-services {','.join(services)})"
    if JOB_MANAGER in services:
        return Diagnosis(JOB_MANAGER, f"on in {where}")
    fix = f"add {JOB_MANAGER} to --enable-services, or deploy overlays/odh-kueue (devFlags: sourcePath)"
    found = f"off in {where}: from v1.29.0, a suspended LMEvalJob starts at once"
    return Diagnosis(JOB_MANAGER, found, fix if with_kueue else f"install Kueue first, then {fix}")


def _frameworks(kube: Kube, kueue: Obj) -> tuple[str, str]:
    for name in filter(None, (dig(each, "configMap", "name") for each in pod_of(kueue).get("volumes", ()))):
        ref = Ref("v1", "ConfigMap", name, kueue["metadata"]["namespace"])
        if text := dig(kube.get(ref), "data", _KUEUE_CONFIG):
            listed = dig(parse_yaml(text, ref), 0, "integrations", "externalFrameworks", default=[])
            if FRAMEWORK in listed:
                return f"has {FRAMEWORK}", ""
            wrong = [each for each in listed if "lmevaljob" in str(each).lower()]
            found = f"has {wrong[0]!r}, which matches no kind" if wrong else "has no entry for LMEvalJob"
            place = f"integrations.externalFrameworks of ConfigMap {ref.namespace}/{ref.name}"
            return found, f"put {FRAMEWORK} in {place}, and restart Kueue"
    return f"Kueue mounts no {_KUEUE_CONFIG}", f"give it one with {FRAMEWORK} in integrations.externalFrameworks"


def _access(kube: Kube, kueue: Obj) -> tuple[str, str]:
    namespace = kueue["metadata"]["namespace"]
    account = f"{namespace}:{pod_of(kueue).get('serviceAccountName', 'default')}"
    groups = ["system:authenticated", "system:serviceaccounts", f"system:serviceaccounts:{namespace}"]

    def allowed(verb: str) -> bool:
        wish = {"group": GROUP, "resource": "lmevaljobs", "verb": verb}
        spec = {"user": f"system:serviceaccount:{account}", "groups": groups, "resourceAttributes": wish}
        review = kube.create({"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "spec": spec})
        return bool(review["status"]["allowed"])

    if not (denied := [verb for verb in _VERBS if not allowed(verb)]):
        return "yes", ""
    name = "kueue-reads-lmevaljobs"
    return f"no: {account} may not {', '.join(denied)} them", (
        f"kubectl create clusterrole {name} --verb={','.join(_VERBS)} --resource=lmevaljobs.{GROUP} && "
        f"kubectl create clusterrolebinding {name} --clusterrole={name} --serviceaccount={account}"
    )


def _named(deployment: Obj) -> str:
    return f"Deployment {deployment['metadata']['namespace']}/{deployment['metadata']['name']}"
