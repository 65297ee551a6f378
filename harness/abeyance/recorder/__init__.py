"""Watches that write every change into a history, and the fences that prove a history complete."""

from abeyance.recorder.audit import SCENARIO_USER, AuditLog
from abeyance.recorder.markers import CORE_KINDS, MARKER_NAME, NODES, Watched, inert_template
from abeyance.recorder.recorder import Recorder
from abeyance.recorder.recording import Recording
from abeyance.recorder.scope import Scope

__all__ = [
    "CORE_KINDS",
    "MARKER_NAME",
    "NODES",
    "SCENARIO_USER",
    "AuditLog",
    "Recorder",
    "Recording",
    "Scope",
    "Watched",
    "inert_template",
]
