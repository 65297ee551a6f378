"""The set-ups that have failed in a run, so that each is tried once and shown once."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path

from pydantic import TypeAdapter

from abeyance.environments.crashes import CrashedAtStart
from abeyance.errors import InputError, SetupError
from abeyance.files import write_private
from abeyance.history import ClusterInfo


class AlreadyReported(SetupError):
    """The same set-up failed for an earlier scenario of this run."""


class Failures:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def remember(self, key: object, error: SetupError | CrashedAtStart | InputError) -> None:
        if isinstance(error, InputError):  # The scenario that has met it shows it, and gives the run its status.
            write_private(self._file(("shown", str(error))), "")
        stored: dict[str, object] = {"text": str(error)}
        if isinstance(error, CrashedAtStart):
            clusters = {name: asdict(each) for name, each in error.clusters.items()}
            stored = {"text": error.summary, "identity": error.identity, "clusters": clusters}
        write_private(self._file(key), stored)

    def repeat(self, key: object) -> None:
        """Raise what is remembered under `key`, if anything is."""
        if not self._file(key).exists():
            return
        stored = json.loads(self._file(key).read_text())
        if "identity" not in stored:
            raise SetupError(stored["text"])
        clusters = TypeAdapter(dict[str, ClusterInfo]).validate_python(stored["clusters"])
        raise CrashedAtStart(stored["text"], stored["identity"], clusters)

    def to_report(self, error: SetupError | CrashedAtStart) -> SetupError | CrashedAtStart:
        """The error as it is the first time; after that, marked as a repeat and in the first one's words.

        One process at a time may ask.
        """
        crashed = error if isinstance(error, CrashedAtStart) else None
        first = self._file(("shown", crashed.identity if crashed else str(error)))
        if not first.exists():
            write_private(first, crashed.summary if crashed else "")
            return error
        if crashed:
            return CrashedAtStart(first.read_text(), crashed.identity, crashed.clusters, repeated=True)
        return AlreadyReported(str(error))

    def _file(self, key: object) -> Path:
        return self._folder / hashlib.sha256(repr(key).encode()).hexdigest()
