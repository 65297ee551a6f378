"""The Workloads that still wait in a history's last state."""

from collections.abc import Iterator

from abeyance.history import Change, Header, World, condition, dig
from abeyance.systems.kueue.invariants.checker import kueue_config
from abeyance.systems.kueue.invariants.model import KINDS, State, waiting


def still_waiting(header: Header, world: World) -> Iterator[tuple[Change, str]]:
    """Each with the model's answer, and with Kueue's own words where the model sees no obstacle."""
    recorded = header.options.get("kinds", ())
    for cluster in header.clusters:
        if (config := kueue_config(header, cluster)) is None:
            continue
        objects = (each for kind in KINDS for each in world.all(cluster, kind))
        for wl, answer in waiting(State(config, objects, recorded=lambda kind: kind in recorded)):
            said = None if answer.cannot else dig(condition(wl.object, "QuotaReserved"), "message")
            ours = (
                str(answer)
                if answer.must or answer.cannot
                else f"whether it should is not known, because {answer.reason}"
            )
            yield wl, f"{ours}; Kueue says: {said}" if said else ours
