"""Trees of cohorts: jobs that just fit or just miss, and the one edit that moves the limit."""

import copy
from collections.abc import Callable

from abeyance.systems.kueue.exploring.quotas import Member, Share, Tree
from abeyance.systems.kueue.exploring.site import Site, Work
from abeyance.systems.kueue.exploring.sketch import KNOWN, TICK, Plot


def grow(site: Site) -> Tree:
    """Nothing of it is in the world yet."""
    tree = Tree()

    def share(nominal: int, parent: str) -> Share:
        borrow, lend = (site.between(0, 2) if parent and site.chance(0.35) else None for _ in range(2))
        return Share(nominal, borrow, None if lend is None else min(lend, nominal))

    for _ in range(site.pick([1, 1, 2, 3])):
        parent = site.pick([*tree.members, *tree.members, ""])
        cohort = tree.add(site.member("Cohort", share(site.pick([0, 1, 2]), parent), parent))
        cohort.exists = bool(parent or cohort.share.nominal)
    cohorts = list(tree.members)
    for _ in range(site.between(2, 3)):
        parent = site.pick(cohorts) if site.chance(0.9) else ""
        tree.add(site.member("ClusterQueue", share(site.between(0, 3), parent), parent))
    return tree


def plant(site: Site, tree: Tree) -> None:
    for member in tree.members.values():
        site.install(member)
        used = {
            "cohorts": member.parent,
            "cohort-tree": member.kind == "Cohort" and member.parent,
            "borrowing-limit": member.parent and member.share.borrow is not None,
            "lending-limit": member.parent and member.share.lend is not None,
        }
        site.uses(*(feature for feature, there in used.items() if there))


def _fill(site: Site, tree: Tree, queue: Member, units: int) -> Work:
    queue.share.held += units
    return site.submit(queue, units)


def limits(site: Site) -> Plot:
    """Each queue in turn is offered one unit too many, and then what is left or a part of it."""
    plant(site, tree := grow(site))
    for queue in site.some(tree.of_kind("ClusterQueue"), 2, 3):
        room = tree.room(queue.name)
        if room:
            _fill(site, tree, queue, taken := site.pick([room, site.between(1, room)]))
            room -= taken
            yield 0
        site.submit(queue, room + 1)
        yield 0


def release(site: Site) -> Plot:
    """A job waits for quota that another queue's job holds."""
    while True:
        tree = grow(site)
        holder, waiter = site.some(tree.of_kind("ClusterQueue"), 2, 2)
        wanted, holder.share.held = tree.room(waiter.name), tree.room(holder.name)
        if tree.room(waiter.name) < wanted:
            break
    plant(site, tree)
    work = site.submit(holder, holder.share.held)
    yield 0
    site.submit(waiter, wanted)
    yield TICK
    site.end(work)


def _nominal(site: Site, tree: Tree, member: Member) -> None:
    member.share.nominal = max(member.share.lend or 0, member.share.nominal + site.pick([-1, 1]))


def _borrow(site: Site, tree: Tree, member: Member) -> None:
    member.share.borrow = site.pick([None, 0, 1, 2])


def _lend(site: Site, tree: Tree, member: Member) -> None:
    member.share.lend = site.pick([None, *range(member.share.nominal + 1)])


def _move(site: Site, tree: Tree, member: Member) -> None:
    homes = [each.name for each in tree.of_kind("Cohort") if member.name not in tree.above(each.name)]
    member.parent = site.pick(["", *homes])


def _remove(site: Site, tree: Tree, member: Member) -> None:
    if not member.share.held:
        member.exists = False
        if member.kind == "Cohort":
            member.parent, member.share.nominal, member.share.borrow, member.share.lend = "", 0, None, None


_EDITS: list[Callable[[Site, Tree, Member], None]] = [_nominal, _nominal, _borrow, _lend, _move, _remove]


def _apart(site: Site) -> tuple[Tree, Tree, str, str]:
    """Two trees that differ in one member, and a queue that has less room in the first. Also that member's name."""
    edit, kind = site.pick(_EDITS), site.pick(["Cohort", "ClusterQueue"])
    while True:
        one = grow(site)
        queue, other = site.some(one.of_kind("ClusterQueue"), 2, 2)
        other.share.held = site.between(0, min(2, one.room(other.name))) if site.chance(0.3) else 0
        two, name = copy.deepcopy(one), site.pick(one.of_kind(kind)).name
        two.members[name].exists = True
        edit(site, two, two.members[name])
        if one.room(queue.name) != two.room(queue.name) and two.members[queue.name].exists:
            narrow, wide = sorted((one, two), key=lambda each: each.room(queue.name))
            return narrow, wide, queue.name, name


def _begin(site: Site, tree: Tree) -> None:
    plant(site, tree)
    for queue in (each for each in tree.of_kind("ClusterQueue") if each.share.held):
        site.submit(queue, queue.share.held)


def _become(site: Site, old: Member, new: Member) -> None:
    site.uses("edit-cohort" if new.kind == "Cohort" else "edit-quota")
    site.members[site.members.index(old)] = new
    if not new.exists:
        site.do("delete", new.target)
    elif old.exists:
        site.update(new)
    else:
        for manifest in site.manifests(new):
            site.do("create", manifest)


def widening(site: Site) -> Plot:
    """A job waits until one edit, anywhere in the tree, makes room for it."""
    narrow, wide, queue, name = _apart(site)
    _begin(site, narrow)
    yield 0
    site.submit(narrow.members[queue], wide.room(queue))
    yield TICK
    _become(site, narrow.members[name], wide.members[name])


def narrowing(site: Site) -> Plot:
    """A job comes just after an edit has taken its room away."""
    narrow, wide, queue, name = _apart(site)
    _begin(site, wide)
    yield 0
    _become(site, wide.members[name], narrow.members[name])
    yield KNOWN
    site.submit(narrow.members[queue], narrow.room(queue) + 1)
    if narrow.room(queue):
        site.submit(narrow.members[queue], narrow.room(queue))
