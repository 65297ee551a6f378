"""Making the Configuration that is installed, from the manifests', the user's and the scenario's."""

import json
from dataclasses import dataclass, field

from abeyance.errors import InputError
from abeyance.history import Obj, dig
from abeyance.kube.deployments import container_of, deployments_of
from abeyance.systems.kueue.install import configuration, own, reliance
from abeyance.systems.kueue.install.configuration import FILE, leaves, merged

#: The shipped limit of 50 requests a second would pace scenarios that run side by side.
_ALWAYS = {"clientConnection": {"qps": 1000, "burst": 2000}}


@dataclass
class Assembled:
    config: Obj
    #: Each change to the manifests.
    changes: list[str] = field(default_factory=list)
    #: The user's Configuration with the gates of the flag, if they gave a file.
    given: Obj | None = None
    #: Each way in which `config` is not that.
    departures: list[str] = field(default_factory=list)
    #: The last names of the settings that it has only for the scenario's sake.
    added: list[str] = field(default_factory=list)
    #: What the scenario asks for and the user's file rules out.
    contradictions: list[str] = field(default_factory=list)


def assemble(objects: list[Obj], container: str, asked: Obj, file: own.OwnFile | None, origin: str) -> Assembled:
    """Write the Configuration into `objects`. Raises InputError."""
    holder = next((each for each in objects if dig(each, "data", FILE)), None)
    if not holder:
        raise InputError(f"{origin}: Kueue's manifests have no ConfigMap with {FILE}")
    deployment = deployments_of(objects)[0]
    namespace = deployment["metadata"].get("namespace", "")
    installed = configuration.parse(holder["data"][FILE], f"{origin}: {FILE}")
    made = Assembled(file.read() if file and file.part == "config" else installed)
    if namespace and namespace not in (each["metadata"]["name"] for each in objects if each["kind"] == "Namespace"):
        objects.insert(0, {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}})
        made.changes.append(f"Namespace {namespace} is added")
    # Judging reads gates from the Configuration, and Kueue will not start with some there and some in a flag.
    if gates := configuration.take_gates(container_of(deployment, container), origin):
        if "featureGates" in made.config:
            raise InputError(f"{origin}: Kueue refuses feature gates in both its flag and its Configuration")
        made.config = made.config | {"featureGates": gates}
        made.changes.append("the feature gates of its flag are in its Configuration")
    if file:
        made.given = configuration.without_credentials(configuration.in_v1beta2(made.config))
        plumbing = installed if file.part == "config" else {}
        made.config, made.departures = own.rehomed(made.config, plumbing, objects, namespace)
        _add(made, asked)
    else:
        overrides = merged(_ALWAYS, asked)
        made.added = [key[-1] for key, _ in leaves(asked)]
        made.changes += [f"Configuration: {key} is {json.dumps(value)}" for key, value in overrides.items()]
        made.config = merged(configuration.without_credentials(configuration.in_v1beta2(made.config)), overrides)
    holder["data"][FILE] = json.dumps(made.config, indent=2)
    return made


def _add(made: Assembled, asked: Obj) -> None:
    """Give the user's Configuration what the scenario asks for, and say so wherever that changes it."""
    theirs = made.config
    made.contradictions = reliance.contradictions(asked, theirs)
    if dig(theirs, *reliance.EXTERNAL) and dig(asked, *reliance.EXTERNAL):  # Theirs has those, and may have more.
        asked = merged(asked, {"integrations": {"externalFrameworks": dig(theirs, *reliance.EXTERNAL)}})
    made.config = merged(merged(theirs, _ALWAYS), asked)
    for key, value in leaves(merged(_ALWAYS, asked)):
        if value == {} and dig(theirs, *key) is not None:
            continue
        if not configuration.same(value, dig(theirs, *key)):
            why = "for the scenario" if dig(asked, *key) is not None else "so as not to pace scenarios"
            made.departures.append(f"{'.'.join(key)} is {reliance.show(value)}, {why}")
    made.added = [key[-1] for key in reliance.unset(asked, theirs)]
