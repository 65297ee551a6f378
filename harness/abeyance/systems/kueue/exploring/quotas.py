"""Queues and cohorts in whole units, with enough arithmetic to aim a job at a limit. No verdict rests on it."""

from dataclasses import dataclass, field

#: Thousandths of a CPU, or mebibytes.
UNIT = 100


@dataclass
class Share:
    nominal: int
    borrow: int | None = None
    lend: int | None = None
    #: What the jobs that were meant to fit would hold.
    held: int = 0


@dataclass
class Member:
    """A ClusterQueue, which has a LocalQueue of the same name, or a Cohort."""

    kind: str
    name: str
    #: By flavor.
    shares: dict[str, Share]
    parent: str = ""
    #: Whether an object describes it. A cohort needs none.
    exists: bool = True

    @property
    def target(self) -> str:
        return f"{self.kind}/{self.name}"

    @property
    def share(self) -> Share:
        """Of its first flavor."""
        return next(iter(self.shares.values()))


@dataclass
class Tree:
    """Members that share one flavor."""

    members: dict[str, Member] = field(default_factory=dict)

    def add(self, member: Member) -> Member:
        self.members[member.name] = member
        return member

    def of_kind(self, kind: str) -> list[Member]:
        return [each for each in self.members.values() if each.kind == kind]

    def above(self, name: str) -> list[str]:
        """Itself, and its ancestors."""
        return [name, *self.above(self.members[name].parent)] if name else []

    def room(self, name: str) -> int:
        """How much more it could reserve."""
        member = self.members[name]
        if not member.exists and member.kind == "ClusterQueue":
            return 0
        quota, used, kept = self._totals(member)
        if not member.parent:
            return max(0, quota - used)
        outside = self.room(member.parent)
        if member.share.borrow is not None:
            outside = min(outside, quota + member.share.borrow - max(used, kept))
        return max(0, kept - used) + max(0, outside)

    def _totals(self, member: Member) -> tuple[int, int, int]:
        """Of its subtree: the quota, the usage, and what it does not lend."""
        if not member.exists and member.kind == "ClusterQueue":
            return 0, 0, 0
        quota, used = member.share.nominal, member.share.held
        for child in (each for each in self.members.values() if each.parent == member.name):
            its_quota, its_use, kept = self._totals(child)
            quota, used = quota + its_quota - kept, used + max(0, its_use - kept)
        return quota, used, 0 if member.share.lend is None else max(0, quota - member.share.lend)
