"""An Argo Workflow's nodes, gathered by the place in the pipeline that each stands for.

A node is named by its path, as in `NAME(0).root(0).train(0).executor(1)`. The numbers count attempts, and are there
only under a retry policy. Its place is that path without them: `root.train.executor`.
"""

import base64
import json
import re
import zlib
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

from abeyance.files.reading import MAX_TEXT
from abeyance.history import Change, Obj, World, dig, owner_uids

API = "argoproj.io/v1alpha1"
RUN_ID = "pipeline/runid"
ENDED = ("Succeeded", "Failed", "Error")

_NODE_NAME = "workflows.argoproj.io/node-name"
_ATTEMPT = re.compile(r"\((\d+)\)")
#: An exit task hangs under the task that it follows, and is that task's sibling in the pipeline.
_EXIT_HOOK = re.compile(r"\.[^.]+\.(?:onExit|hooks\.exit)(?=\.)")


@dataclass(frozen=True)
class Step:
    """The nodes of one place."""

    #: Oldest first. Never empty.
    attempts: list[Obj]
    #: Of all attempts together, so it is not Failed while another is to come.
    phase: str

    @property
    def last(self) -> Obj:
        return self.attempts[-1]

    @property
    def message(self) -> str:
        return str(self.last.get("message", ""))

    def output(self, name: str) -> str:
        return _parameter(self.last, "outputs", name)

    def document(self, name: str) -> Obj:
        """An input that holds JSON; empty if there is none. It is shared, so do not change it."""
        return _parse(_parameter(self.last, "inputs", name))


def steps_of(workflow: Obj) -> dict[str, Step]:
    gathered: dict[str, list[Obj]] = defaultdict(list)
    for node in sorted(_nodes(workflow), key=lambda each: [int(n) for n in _ATTEMPT.findall(each["name"])]):
        gathered[_place(node["name"], workflow)].append(node)
    steps = {}
    for place, nodes in gathered.items():
        wrappers = [each for each in nodes if each.get("type") == "Retry"]
        attempts = [each for each in nodes if each.get("type") != "Retry"]
        steps[place] = Step(attempts or wrappers, (wrappers or attempts)[-1].get("phase", ""))
    return steps


def phase(workflow: Obj) -> str:
    return str(dig(workflow, "status", "phase", default="Pending"))


def run_id(obj: Obj) -> str:
    """Of a Workflow or one of its pods; empty if it is no pipeline's."""
    return str(dig(obj, "metadata", "labels", RUN_ID, default=""))


def is_run(workflow: Obj) -> bool:
    """Whether it is a run of a v2 pipeline, and no other use of Argo."""
    return bool(run_id(workflow)) and any(
        dig(each, "name") == "root" for each in dig(workflow, "spec", "templates", default=())
    )


def persisted(workflow: Obj) -> bool:
    """Whether the API server says that it has stored the run's final state."""
    return bool(dig(workflow, "metadata", "labels", "pipeline/persistedFinalState") == "true")


def workflow_of(pod: Change, world: World) -> Change | None:
    owners = (world.by_uid(pod.cluster, uid) for uid in owner_uids(pod.object))
    return next((each for each in owners if each and each.kind == "Workflow" and is_run(each.object)), None)


def node_name(pod: Obj) -> str:
    return str(dig(pod, "metadata", "annotations", _NODE_NAME, default=""))


def place_of(pod: Obj, workflow: Obj) -> str:
    return _place(node_name(pod), workflow)


def main_container(pod: Obj) -> Obj:
    return next((each for each in pod["spec"]["containers"] if each["name"] == "main"), {})


def main_state(pod: Obj) -> Obj:
    """The state of the container in which a task's own command runs."""
    statuses = dig(pod, "status", "containerStatuses", default=())
    return next((each.get("state", {}) for each in statuses if each["name"] == "main"), {})


def _place(name: str, workflow: Obj) -> str:
    path = _ATTEMPT.sub("", name.removeprefix(workflow["metadata"]["name"]))
    return _EXIT_HOOK.sub("", path).removeprefix(".")


def uncompressed(workflow: Obj) -> Obj:
    """Argo compresses the nodes of a large Workflow."""
    if not (packed := dig(workflow, "status", "compressedNodes")):
        return workflow
    try:
        nodes = json.loads(zlib.decompressobj(wbits=31).decompress(base64.b64decode(packed), MAX_TEXT))
    except zlib.error as error:
        raise ValueError(f"its compressedNodes are damaged: {error}") from None
    rest = {key: each for key, each in workflow["status"].items() if key != "compressedNodes"}
    return workflow | {"status": rest | {"nodes": nodes}}


def _nodes(workflow: Obj) -> list[Obj]:
    return list(dig(uncompressed(workflow), "status", "nodes", default={}).values())


def _parameter(node: Obj, side: str, name: str) -> str:
    value = next((each.get("value") for each in dig(node, side, "parameters", default=()) if each["name"] == name), "")
    return json.dumps(value) if isinstance(value, bool) else str(value or "")


@lru_cache(maxsize=256)
def _parse(text: str) -> Obj:
    return dict(json.loads(text)) if text else {}
