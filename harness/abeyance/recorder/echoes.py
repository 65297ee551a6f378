"""Finding hidden values where programs repeat them: in their messages and their logs."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

_WORD = re.compile(r"\w+")
_PIECE = re.compile(r"""[^\s"'`=:;,@&|<>(){}\[\]\\]{8,}""")
#: Looking for these in prose would hide the prose.
_ORDINARY = re.compile(r".{0,5}|[A-Z]?[a-z]{1,14}|--?[a-z_-]+|[\d.]{1,9}", re.DOTALL)
#: In the folder of the clusters, whose logs tell of every scenario that has used them.
_LEDGER = "hidden.jsonl"


class Echoes:
    def __init__(self, clusters: Path | None = None) -> None:
        self._ledger = clusters / _LEDGER if clusters else None
        self._by_first_word: dict[str, set[str]] = defaultdict(set)
        self._unshared: list[str] = []
        #: What stands readable in some object, such as a name that is also a variable's value.
        self.shown: set[str] = set()

    @classmethod
    def of_all(cls, clusters: Path) -> "Echoes":
        """Of all that any process has hidden on these clusters."""
        echoes = cls()
        with suppress(FileNotFoundError), (clusters / _LEDGER).open() as lines:
            for line in lines:
                if line.endswith("\n"):  # The last may be being written.
                    echoes._index(json.loads(line))
        return echoes

    def seek(self, value: str) -> None:
        forms = {value, json.dumps(value)[1:-1], *_PIECE.findall(value)}
        sought = [each for each in forms if not _ORDINARY.fullmatch(each)]
        self._index(sought)
        self._unshared += sought

    def share(self) -> None:
        news, self._unshared = [each for each in self._unshared if each not in self.shown], []
        if news and self._ledger:
            with self._ledger.open("ab", buffering=0) as file:
                file.write(f"{json.dumps(news)}\n".encode())

    def remove(self, text: str, stand_in: Callable[[str], str] = lambda _: "[hidden]") -> str:
        # A quoted line break would join its letter to the next word.
        words = self._by_first_word.keys() & _WORD.findall(text.replace("\\n", " ")) if self._by_first_word else ()
        found = (each for word in words for each in self._by_first_word[word] - self.shown if each in text)
        for value in sorted(found, key=len, reverse=True):
            text = text.replace(value, stand_in(value))
        return text

    def _index(self, values: Iterable[str]) -> None:
        for value in values:
            if word := _WORD.search(value):
                self._by_first_word[word[0]].add(value)


def clean_logs(logs: Path, clusters: Path) -> None:
    """Take out of the saved logs all that was hidden on these clusters."""
    echoes = Echoes.of_all(clusters)
    for log in logs.rglob("*.log"):
        text = log.read_text(errors="replace")
        if (clean := echoes.remove(text)) != text:
            log.write_text(clean)
