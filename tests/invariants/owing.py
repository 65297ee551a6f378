"""A stand-in invariant with obligations."""

from abeyance import Invariant


class Owing(Invariant):
    """A Job has one while `spec.owed` is true."""

    id, claim, component, source = "owing", "what is owed is done", "", ""
    watches, watches_teardown = frozenset({"Job"}), True

    def step(self, change, before):
        self.count(change)
        if change.op != "deleted" and change.object["spec"].get("owed"):
            violation = self.violation(f"{change.subject} is owed:", change.line("owed"))
            self.obligations.add((change.cluster, change.uid), violation)
        else:
            self.obligations.close((change.cluster, change.uid))
        return ()
