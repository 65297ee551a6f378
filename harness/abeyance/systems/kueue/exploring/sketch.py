"""A program while it is being drawn."""

from collections import Counter
from collections.abc import Generator, Iterable, Sequence
from typing import Any, TypeVar

from abeyance.explore.program import Draw, Program, Setup, Step, step
from abeyance.history import Obj
from abeyance.judge.grace import GRACE

T = TypeVar("T")

#: A plot adds steps to a sketch. Each `yield` waits for rest, and then for that many seconds more.
Plot = Generator[float, None, None]

#: Outlasts the second after which Kueue tries waiting work again, and the second within which timestamps tie.
TICK = 1.2
#: After this, the invariants hold Kueue to a change that it does not acknowledge.
KNOWN = GRACE + 0.3


class Sketch:
    """`options` are the few features that this program may use. It lists only those that it then does."""

    def __init__(self, draw: Draw, options: Iterable[str]) -> None:
        self.draw, self.random, self.options = draw, draw.random, list(options)
        self.world: list[Step] = []
        self.steps: list[Step] = []
        self._used: set[str] = set()
        self._names: Counter[str] = Counter()

    def on(self, feature: str, chance: float = 1.0) -> bool:
        """Whether to use the feature here."""
        if feature in self.options and self.chance(chance):
            self.uses(feature)
            return True
        return False

    def any_of(self, features: Iterable[str], chance: float = 0.8) -> str:
        """One of these features to use here, or the empty string."""
        offered = [each for each in features if each in self.options]
        return chosen if offered and self.on(chosen := self.pick(offered), chance) else ""

    def uses(self, *features: str) -> None:
        self._used.update(features)

    def chance(self, of: float = 0.5) -> bool:
        return self.random.random() < of

    def pick(self, among: Sequence[T]) -> T:
        return self.random.choice(among)

    def some(self, among: Sequence[T], least: int, most: int) -> list[T]:
        return self.random.sample(among, min(len(among), self.between(least, most)))

    def between(self, least: int, most: int) -> int:
        return self.random.randint(least, most)

    def name(self, stem: str) -> str:
        self._names[stem] += 1
        return f"{stem}-{self._names[stem]}"

    def have(self, manifest: Obj, *, on: str = "") -> None:
        """Put it in the world, once."""
        if (made := step("create", manifest, on=on)) not in self.world:
            self.world.append(made)

    def do(self, verb: str, /, *args: Any, **options: Any) -> None:
        self.steps.append(step(verb, *args, **options))

    def edit(self, target: str, **spec: Any) -> None:
        self.do("patch", target, {"spec": spec})

    def rest(self, seconds: float = 0) -> None:
        if self.steps and self.steps[-1].verb not in ("rest", "sleep"):
            self.do("rest")
        if seconds:
            self.do("sleep", seconds)

    def play(self, *plots: Plot) -> None:
        """Side by side, so that they share their waits."""
        while waits := [wait for each in plots if (wait := next(each, None)) is not None]:
            self.rest(max(waits))
        self.rest()

    def program(self, setup: Setup) -> Program:
        return Program(setup, sorted(self._used), self.world, self.steps)
