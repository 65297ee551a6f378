"""Making a failing program small, when each try takes seconds and may pass by chance.

A candidate is the first program less a set of parts: steps, and then fields. Candidates are tried side by side, and one
is taken only if it was seen to fail. So whenever time runs out, what is left is a program that has failed.
"""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from abeyance.explore.playing import Played
from abeyance.explore.program import Program, Step
from abeyance.explore.verb import target_of

#: A step's place in the program; then "args" or "options", and the way to a field.
Part = tuple[int | str, ...]
Parts = frozenset[Part]

_REPLAYS, _MOST_COPIES = 4, 3
#: Without these a manifest or a patch is no longer about the same object, or is certain to be refused.
_KEPT = {"apiVersion", "kind", "name", "namespace", "image", "command", "op", "path", "value"}
#: These stay, though what is in them may go.
_FRAMES = {"metadata", "spec", "template", "containers"}


@dataclass(frozen=True)
class Trial:
    """One run of a program."""

    #: Whether it broke the check in question.
    failed: bool
    played: Sequence[Played] = ()
    #: The failure in words, and the time of its last evidence.
    text: str = ""
    t: float = 0.0


#: Runs programs side by side. None stands for one that was not started, since time had run out.
Attempt = Callable[[Sequence[Program]], Sequence[Trial | None]]


@dataclass(frozen=True)
class Shrunk:
    program: Program
    #: Its latest failure.
    trial: Trial
    tries: int = 0
    #: How often the first program failed again, and how often it was replayed.
    replays: tuple[int, int] = (0, 0)
    #: Whether each step and field that is left was tried without.
    finished: bool = False


class _TimeIsUp(Exception):
    pass


class Shrinker:
    def __init__(self, program: Program, trial: Trial, attempt: Attempt, width: int) -> None:
        self._first, self._attempt, self._width = program, attempt, width
        self._steps = [*program.world, *program.steps]
        self._gone: Parts = frozenset()
        self._tries, self._copies, self._replays, self._finished = 0, 1, (0, 0), False
        self._take(self._gone, trial)

    @property
    def best(self) -> Shrunk:
        return Shrunk(self._without(self._gone), self._trial, self._tries, self._replays, self._finished)

    def shrink(self) -> Shrunk:
        try:
            if self._replay():
                self._remove([*self._guesses(), *self._objects(), *_halves(self._left(), 4)])
                while self._remove([frozenset([each]) for each in reversed(self._left())]):
                    pass
                self._remove(filter(None, (self._within(each) for each in self._left())), deeper=True)
                self._remove([frozenset([each]) for each in reversed(self._left())])
                self._finished = True
        except _TimeIsUp:
            pass
        return self.best

    def _replay(self) -> bool:
        """The less often it fails, the more often each candidate is tried."""
        trials = [each for each in self._attempt([self.best.program] * _REPLAYS) if each]
        failed = sum(each.failed for each in trials)
        self._tries, self._replays = len(trials), (failed, len(trials))
        self._copies = min(round(len(trials) / failed), _MOST_COPIES) if failed else _MOST_COPIES
        return failed > 0

    def _remove(self, chunks: Iterable[Parts], *, deeper: bool = False) -> bool:
        """Try without each. Fields that cannot all go are tried by halves, and then what is in them."""
        queue, before = deque(chunks), self._gone
        tried: set[Parts] = set()
        while queue:
            batch: list[Parts] = []
            while queue and len(batch) < max(1, self._width // self._copies):
                chunk = frozenset(each for each in queue.popleft() if not self._is_gone(each))
                if chunk and chunk not in tried:
                    tried.add(chunk)
                    batch.append(chunk)
            base, spare = self._gone, []
            for chunk, trial in sorted(self._try(batch), key=lambda each: -len(each[0])):
                if not trial.failed:
                    queue.extend(self._smaller(chunk) if deeper or len(next(iter(chunk))) == 1 else ())
                elif self._gone == base:
                    self._take(base | chunk, trial)
                else:
                    spare.append(chunk)
            if self._gone != base:
                # Each of these could go by itself. Most often they can go together too.
                tried -= set(spare)
                queue.extendleft([*spare, frozenset[Part]().union(*spare), self._idle])
        return self._gone != before

    def _try(self, chunks: Sequence[Parts]) -> list[tuple[Parts, Trial]]:
        if not chunks:
            return []
        programs = [self._without(self._gone | each) for each in chunks]
        trials = self._attempt([each for each in programs for _ in range(self._copies)])
        self._tries += sum(each is not None for each in trials)
        if not any(trials):
            raise _TimeIsUp
        found = []
        for at, chunk in enumerate(chunks):
            own = [each for each in trials[at * self._copies : (at + 1) * self._copies] if each]
            found += [(chunk, max(own, key=lambda each: each.failed))] if own else []
        if len(found) < len(chunks) and not any(trial.failed for _, trial in found):
            raise _TimeIsUp
        return found

    def _take(self, gone: Parts, trial: Trial) -> None:
        """What was refused or never reached had no part in the failure, and goes untried."""
        self._gone, self._trial = gone, trial
        left = self._left()
        played = dict(zip(left, trial.played, strict=False))
        self._gone |= {each for each in left if each not in played or played[each].refused}
        self._idle = frozenset(each for each, how in played.items() if how.skipped)
        self._late = frozenset(each for each, how in played.items() if how.t > trial.t)

    def _guesses(self) -> Iterator[Parts]:
        """The steps that most often have nothing to do with it."""
        own = [each for each in self._left() if int(each[0]) >= len(self._first.world)]
        unnamed = frozenset(each for each in own if (name := self._name(each)) and not _says(self._trial.text, name))
        waits = frozenset(each for each in own if not self._name(each))
        yield from (self._idle | self._late | unnamed, self._idle | self._late, unnamed, waits)

    def _objects(self) -> Iterator[Parts]:
        """Each object that is created, with the steps that act on it. The latest come first."""
        for part in reversed(self._left()):
            if self._step(part).verb == "create":
                yield frozenset(each for each in self._left() if _target(self._step(each)) == _target(self._step(part)))

    def _smaller(self, chunk: Parts) -> list[Parts]:
        if len(chunk) > 1:
            return _halves(sorted(chunk, key=str) if len(next(iter(chunk))) > 1 else sorted(chunk), 2)
        (part,) = chunk
        return [self._within(part)] if len(part) > 1 else []

    def _within(self, part: Part) -> Parts:
        """The outermost fields in it that could go."""
        step = self._step(part)
        value: Any = {"args": step.args, "options": step.options}
        for key in part[1:]:
            value = value[key]
        if not isinstance(value, dict | list):
            return frozenset()
        found: set[Part] = set()
        for key in value if isinstance(value, dict) else range(len(value)):
            frame = len(part) == 1 or part[1:] == ("args",) or key in _FRAMES or (key == 0 and len(value) == 1)
            found |= set() if key in _KEPT else self._within((*part, key)) if frame else {(*part, key)}
        return frozenset(found)

    def _without(self, gone: Parts) -> Program:
        def pruned(value: Any, part: Part) -> Any:
            if isinstance(value, dict):
                return {key: pruned(each, (*part, key)) for key, each in value.items() if (*part, key) not in gone}
            if isinstance(value, list):
                return [pruned(each, (*part, at)) for at, each in enumerate(value) if (*part, at) not in gone]
            return value

        world: list[Step] = []
        steps: list[Step] = []
        for at, each in enumerate(self._steps):
            if (at,) not in gone:
                args, options = pruned(list(each.args), (at, "args")), pruned(dict(each.options), (at, "options"))
                (world if at < len(self._first.world) else steps).append(replace(each, args=args, options=options))
        return replace(self._first, world=world, steps=steps)

    def _left(self) -> list[Part]:
        return [(at,) for at in range(len(self._steps)) if (at,) not in self._gone]

    def _is_gone(self, part: Part) -> bool:
        return any(part[:length] in self._gone for length in range(1, len(part) + 1))

    def _step(self, part: Part) -> Step:
        return self._steps[int(part[0])]

    def _name(self, part: Part) -> str:
        return _target(self._step(part)).rpartition("/")[2]


def _target(step: Step) -> str:
    if step.verb == "create":
        return target_of(step.args[0])
    return next((each for each in step.args if isinstance(each, str) and "/" in each), "")


def _says(text: str, name: str) -> bool:
    return re.search(rf"\b{re.escape(name)}\b", text) is not None


def _halves(parts: Sequence[Part], count: int) -> list[Parts]:
    """So many runs of neighbours, the last first."""
    size = max(1, -(-len(parts) // count))
    return [frozenset(parts[at : at + size]) for at in reversed(range(0, len(parts), size))]
