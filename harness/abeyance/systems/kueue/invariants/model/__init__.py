"""A pure model of admission: whether a waiting Workload must be admitted, cannot be, or is undecided.

It follows Kueue's documentation. Where Kueue has a choice, the answer is "must" only if every choice leads in.
"""

from abeyance.systems.kueue.invariants.model.answer import Answer, Outcome
from abeyance.systems.kueue.invariants.model.decision import decide, waiting
from abeyance.systems.kueue.invariants.model.state import KINDS, State

__all__ = ["KINDS", "Answer", "Outcome", "State", "decide", "waiting"]
