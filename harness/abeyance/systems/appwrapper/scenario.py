"""The builder of AppWrappers."""

from abeyance.history import Obj
from abeyance.scenario.handle import Handle
from abeyance.systems.appwrapper.kinds import API, FAILS_AT_ONCE
from abeyance.systems.kueue.scenario.jobs import queued


def app_wrapper(queue: Handle | None, *wrapped: Obj, name: str = "") -> Obj:
    """An AppWrapper of these objects, each of which needs a name. It fails with the first of its pods."""
    spec = {"components": [{"template": each} for each in wrapped]}
    return queued(API, "AppWrapper", queue, name, spec, annotations=FAILS_AT_ONCE)
