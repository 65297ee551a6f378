"""Where a claim begins on one cluster. Nothing else moves that place."""

from collections.abc import Iterator
from contextlib import contextmanager


class Window:
    """Two resource versions: of the scenario's last write, and of the moment at which its last wait ended."""

    def __init__(self) -> None:
        self._written = self._settled = 0

    @property
    def settled(self) -> int:
        """Where the next `never` begins, so that it covers the writes since the last wait."""
        return self._settled

    @property
    def position(self) -> int:
        """Where the next wait begins, and after which a witness must come."""
        return max(self._written, self._settled)

    def wrote(self, version: int) -> None:
        self._written = max(self._written, version)

    def waited(self, version: int) -> None:
        self._settled = version

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A wait in the block is part of a write, and leaves the beginning of the next `never` as it was."""
        settled = self._settled
        yield
        self._written, self._settled = self.position, settled
