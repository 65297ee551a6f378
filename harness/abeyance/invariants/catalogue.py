"""Every invariant, in the order in which reports list them."""

from abeyance.invariants.base import Invariant

INVARIANTS: tuple[type[Invariant], ...] = ()
