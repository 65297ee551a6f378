"""Watches that write every change into a history, and the fences that prove a history complete."""

from abeyance.recorder.audit import SCENARIO_USER
from abeyance.recorder.markers import CORE_KINDS, MARKER_NAME, NODES, Watched, inert_template

__all__ = ["CORE_KINDS", "MARKER_NAME", "NODES", "SCENARIO_USER", "Watched", "inert_template"]
