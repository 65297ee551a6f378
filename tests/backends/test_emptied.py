"""Namespaces that wait to be deleted from kept clusters."""

from types import SimpleNamespace

from abeyance.environments.leftovers import Emptied
from abeyance.kube import Ref, Unreachable


def add(emptied, ticket, delete):
    ticket.touch()
    emptied.add(ticket, [(SimpleNamespace(delete=delete), Ref("v1", "Namespace", ticket.name))])


def test_long_run_does_not_pile_them_up(tmp_path):
    emptied, deleted = Emptied(), []
    for number in range(100):
        add(emptied, tmp_path / str(number), deleted.append)
    assert 0 < len(list(tmp_path.iterdir())) == 100 - len(deleted) <= 25
    emptied.delete()
    assert sorted(int(each.name) for each in deleted) == list(range(100))
    assert list(tmp_path.iterdir()) == []


def test_ticket_stays_for_one_that_could_not_be_deleted(tmp_path):
    def refuse(_):
        raise Unreachable("no answer")

    add(emptied := Emptied(), tmp_path / "stays", refuse)
    add(emptied, tmp_path / "goes", lambda _: None)
    emptied.delete()
    assert [each.name for each in tmp_path.iterdir()] == ["stays"]
