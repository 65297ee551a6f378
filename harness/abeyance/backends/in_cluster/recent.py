"""Answers that a scenario wants at every event, and that cost a request each."""

import time
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")

_FRESH_FOR = 0.5


class Recent(Generic[T]):
    def __init__(self, ask: Callable[[], T]) -> None:
        self._ask = ask
        self._answer: tuple[float, T] | None = None

    def __call__(self) -> T:
        answer = self._answer
        return answer[1] if answer and time.monotonic() - answer[0] < _FRESH_FOR else self.now()

    def now(self) -> T:
        value = self._ask()
        self._answer = time.monotonic(), value
        return value
