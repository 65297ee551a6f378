"""Keeping credentials out of histories and reports, which people attach to public bug reports.

A hidden value becomes a keyed digest, so equal values stay equal. The key goes with the run, so none can be guessed.
"""

import hmac
import json
import re
import secrets
import threading
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from abeyance.history import Change, Gap, Note, Obj, Record, Violation
from abeyance.recorder import readable
from abeyance.recorder.echoes import Echoes
from abeyance.scrub import scrub

HIDDEN = re.compile(r"\[hidden(?::[0-9a-f]+)?\]")

_FLAG = re.compile(r"--?[a-z][a-z-]*|--")


class Redactor:
    def __init__(
        self,
        also: Collection[str] = (),
        unpack: Sequence[Callable[[Obj], Obj]] = (),
        *,
        key: bytes | None = None,
        clusters: Path | None = None,
    ) -> None:
        """`also` names more kinds, fields, parameters and annotations to keep. `unpack` opens compressed fields.

        What is hidden is noted in the folder `clusters`, so that it can be taken out of their logs.
        """
        self._readable = readable.FIELDS | readable.ANNOTATIONS | frozenset(also)
        self._unpack, self._key = unpack, key or secrets.token_bytes(32)
        self._digests: dict[str, str] = {}
        self._echoes, self._lock = Echoes(clusters), threading.RLock()

    def record(self, record: Record) -> Record:
        if isinstance(record, Change):
            return replace(record, object=self.object(record.object))
        if isinstance(record, Note):
            return replace(record, text=self.text(record.text), data=self._prose(record.data))
        if isinstance(record, Violation):
            lines = tuple(replace(each, text=self.text(each.text)) for each in record.evidence)
            texts: Obj = {
                name: self.text(getattr(record, name)) for name in ("claim", "summary", "hint", "description")
            }
            return replace(record, evidence=lines, **texts)
        return replace(record, reason=self.text(record.reason)) if isinstance(record, Gap) else record

    def object(self, obj: Obj, kind: str = "") -> Obj:
        """What may be stored of an object, or of a merge patch to one of this `kind`."""
        kind = kind or str(obj.get("kind"))
        for unpack in self._unpack:
            obj = unpack(obj)
        if kind == "Node" and "status" in obj:
            obj = obj | {"status": {key: each for key, each in obj["status"].items() if key in readable.NODE_STATUS}}
        with self._lock:
            clean = self._fields(obj, kind in self._readable, False)
            self._echoes.share()
        return clean

    def patch(self, body: Obj | list[Obj], kind: str) -> Obj | list[Obj]:
        """The same for a merge patch or a JSON patch."""
        if isinstance(body, dict):
            return self.object(body, kind)
        return [
            each | {"value": self._at(each["path"], each["value"], kind)} if "value" in each else each for each in body
        ]

    def command(self, words: Sequence[str]) -> list[str]:
        """A command line, of which only the program, the names of flags and the names of files stay."""

        def shown(word: str) -> str:
            flag, equals, value = word.partition("=")
            if _FLAG.fullmatch(flag):
                return flag + equals + (shown(value) if value else "")
            with suppress(OSError):
                if Path(word).exists():
                    return word
            return self._hide(word)

        clean = [words[0], *map(shown, words[1:])]
        self._echoes.share()
        return clean

    def show(self, names: Collection[str]) -> None:
        """These stay readable in messages, even where a hidden value holds them too."""
        self._echoes.shown.update(names)

    def text(self, text: str) -> str:
        with self._lock:
            return scrub(self._echoes.remove(text, self._digest))

    def _fields(self, holder: Obj, keep: bool, in_status: bool) -> Obj:
        clean = {}
        for key, value in holder.items():
            if key in readable.DROPPED:
                continue
            if key in readable.OPAQUE:
                clean[key] = self._all(value)
            elif key == "annotations" and isinstance(value, dict):
                clean[key] = {
                    name: self._annotation(name, v) for name, v in value.items() if name not in readable.DROPPED
                }
            elif key in readable.PROSE:
                clean[key] = self._prose(value)
            elif key == "parameters" and isinstance(value, list):
                clean[key] = [self._parameter(each) for each in value]
            elif key == "status" and not keep and isinstance(value, dict):
                clean[key] = self._fields(value, False, True)
            elif key in readable.FOREIGN:
                clean[key] = self._value(value, False, False)
            else:
                known = keep or key in self._readable or readable.FIELD_ENDINGS.search(str(key)) is not None
                clean[key] = self._value(value, known, in_status and key != "value")
        return holder if clean == holder else clean  # Sharing what is unchanged halves a large history's memory.

    def _value(self, value: Any, keep: bool, in_status: bool) -> Any:
        if isinstance(value, str):
            # A controller names its states with words such as Running.
            if keep or (in_status and value.isalpha() and value[0].isupper() and len(value) < 24):
                self._echoes.shown.add(value)
                return value
            return self._hide(value)
        if isinstance(value, dict):
            if keep:
                self._echoes.shown.update(value)
            return self._fields(value, keep, in_status)
        return [self._value(each, keep, in_status) for each in value] if isinstance(value, list) else value

    def _annotation(self, name: str, value: Any) -> Any:
        self._echoes.shown.add(name)
        known = name in self._readable or f"{name.partition('/')[0]}/" in self._readable
        return self._value(value, True, False) if known and "/" in name else self._all(value)

    def _parameter(self, parameter: Any) -> Any:
        """A known one may hold a JSON document, which is treated as an object is."""
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            known = f"parameter {parameter['name']}" in self._readable
            if known and isinstance(document := json.loads(parameter["value"]), dict):
                rest = self._fields({key: each for key, each in parameter.items() if key != "value"}, False, False)
                return rest | {"value": json.dumps(self._fields(document, False, False), separators=(",", ":"))}
        return self._value(parameter, False, False)

    def _at(self, path: str, value: Any, kind: str) -> Any:
        keys = [each.replace("~1", "/") for each in path.split("/")[1:] if not each.isdecimal() and each != "-"]
        for key in reversed(keys):
            value = {key: value}
        value = self.object(value, kind) if isinstance(value, dict) else self._all(value)
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def _all(self, value: Any) -> Any:
        return _each_text(value, self._hide)

    def _prose(self, value: Any) -> Any:
        return _each_text(value, self.text)

    def _hide(self, value: str) -> str:
        if value in readable.EMPTY or HIDDEN.fullmatch(value):
            return value
        if value not in self._digests:
            self._echoes.seek(value)
        return self._digest(value)

    def _digest(self, value: str) -> str:
        if value not in self._digests:
            digest = hmac.digest(self._key, value.encode(errors="backslashreplace"), "sha256")
            self._digests[value] = f"[hidden:{digest.hex()[:10]}]"
        return self._digests[value]


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _each_text(each, change) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_each_text(each, change) for each in value]
    return change(value) if isinstance(value, str) else value
