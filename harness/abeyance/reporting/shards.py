"""Dividing a run between machines, and telling whether all of it has come back."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Shard:
    #: From 1.
    index: int
    count: int
    #: The same for the shards of one run: a digest of its settings and of which scenario went where.
    plan: str


def divide(weights: Sequence[float], count: int) -> list[int]:
    """The shard of each item. Neighbours stay together, and no shard is empty unless there are too few items."""
    shards: list[int] = []
    total, before = sum(weights) or 1, 0.0
    for position, weight in enumerate(weights):
        last = shards[-1] if shards else 0
        fair = min(count, int((before + weight / 2) / total * count) + 1)
        least = count - (len(weights) - 1 - position)
        shards.append(min(max(fair, least, last), last + 1))
        before += weight
    return shards


def missing_shards(ended: Iterable[tuple[Shard, bool]]) -> Iterator[str]:
    """A sentence for each divided run that is not whole. With each shard comes whether it ran to its end."""
    whole: dict[tuple[str, int], set[int]] = defaultdict(set)
    for shard, complete in ended:
        whole[shard.plan, shard.count].update([shard.index] if complete else [])
    for (plan, count), present in whole.items():
        if absent := [f"{index}/{count}" for index in range(1, count + 1) if index not in present]:
            which = f" of plan {plan}" if len(whole) > 1 else ""
            yield f"shard {', '.join(absent)}{which} is missing, was cut short, or ran with other settings"
