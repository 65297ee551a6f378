"""Which nodes a ResourceFlavor stands for, and what they offer."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from fractions import Fraction

from abeyance.history import dig
from abeyance.judge.requests import Amounts, amounts
from abeyance.systems.kueue.invariants.model.matching import labels_of
from abeyance.systems.kueue.saved.objects import Item


class Supply:
    """Nodes by label, so that a question costs no more than the nodes that have its rarest label."""

    def __init__(self, nodes: Iterable[Item]) -> None:
        self._nodes = list(nodes)
        #: By a label's key, then by its value.
        self.labelled: dict[str, dict[str, list[Item]]] = {}
        self._matching: dict[frozenset[tuple[str, str]], list[Item]] = {}
        self._capacity: dict[frozenset[tuple[str, str]], Amounts] = {}
        for node in self._nodes:
            for key, value in labels_of(node.object).items():
                self.labelled.setdefault(key, {}).setdefault(value, []).append(node)

    def matching(self, labels: Mapping[str, str]) -> list[Item]:
        if (wanted := frozenset(labels.items())) not in self._matching:
            having = (self.labelled.get(key, {}).get(value, []) for key, value in wanted)
            fewest = min(having, key=len, default=self._nodes)
            self._matching[wanted] = [each for each in fewest if labels.items() <= labels_of(each.object).items()]
        return self._matching[wanted]

    def capacity(self, labels: Mapping[str, str]) -> Amounts:
        if (wanted := frozenset(labels.items())) not in self._capacity:
            total: Amounts = defaultdict(Fraction)
            for node in self.matching(labels):
                for name, amount in amounts(dig(node.object, "status", "allocatable")).items():
                    total[name] += amount
            self._capacity[wanted] = dict(total)
        return self._capacity[wanted]
