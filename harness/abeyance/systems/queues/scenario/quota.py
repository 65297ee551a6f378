"""Whether a queue gets its nominal quota, and how far it borrows."""

from abeyance.systems.queues.aims import Aim
from abeyance.systems.queues.quotas import quantity
from abeyance.systems.queues.rows import Row
from abeyance.systems.queues.scenario.bench import Wrong
from abeyance.systems.queues.scenario.question import Outcome, Question, got


class NominalQuota(Question):
    column, place = "nominal quota", 2
    check, claim = "nominal-quota", "{} gets its nominal quota"

    def borrows(self, aim: Aim) -> bool:
        return bool(aim.rivals(aim.steering()))

    def ask(self, row: Row, aim: Aim) -> Outcome:
        if amounts := aim.nominal:
            with self.rivals_full(row, aim, aim.steering()), self.bench.asking(row, aim, amounts) as all_of_it:
                self.bench.granted(all_of_it, aim.name, amounts)
        return got(aim, amounts, "as nominal quota")


class Borrowing(Question):
    column, place = "at most, with borrowing", 4
    check, claim = "borrowing", "{} borrows up to its limit and no further"
    shared = True

    def ask(self, row: Row, aim: Aim) -> Outcome:
        bench, most = self.bench, self.reach(aim)
        with self.rivals_full(row, aim, aim.steering()):
            if most:
                with bench.asking(row, aim, most) as all_of_it:
                    bench.granted(all_of_it, aim.name, most)
            # One at a time, since a StrictFIFO queue looks no further than its first Workload.
            for name in aim.quotas:
                limit = self.ceiling.left(aim.queue, (aim.name, name))
                if name in most or not limit:
                    with bench.asking(row, aim, {name: limit + 1}) as too_much:
                        if aim.name in bench.decided(too_much):
                            raise Wrong(f"gets more than its limit of {name}={quantity(name, limit)}")
        return got(aim, most, "with borrowing")
