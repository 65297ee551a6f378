"""Quantities and quotas against simple models."""

from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from invariants.story import Story

from abeyance.judge.quantity import format_quantity, parse_quantity

quick = settings(derandomize=True, database=None, deadline=None, max_examples=60)
UNITS = {
    "m": Fraction(1, 1000),
    "": 1,
    "k": 1000,
    "Ki": 1024,
    "Gi": 2**30,
    "E": 10**18,
    "E2": 100,
    "e-3": Fraction(1, 1000),
}


@quick
@given(st.integers(-(2**70), 2**70), st.sampled_from(list(UNITS)))
def test_a_quantity_is_exact_and_survives_formatting(number, unit):
    value = parse_quantity(f"{number}{unit}")
    assert value == number * UNITS[unit] == parse_quantity(format_quantity(value))


@pytest.mark.parametrize(("text", "same"), [(".5", "500m"), ("+1.", "1"), ("0.1n", "1n"), ("1.5Ki", "1536"), (2, "2")])
def test_spellings(text, same):
    assert parse_quantity(text) == parse_quantity(same)


@pytest.mark.parametrize("text", ["", "m", "1K", "1ki", "1 ", "1e", "1.2.3", "1e99999999"])
def test_other_text_is_refused(text):
    with pytest.raises(ValueError, match="not a Kubernetes quantity"):
        parse_quantity(text)


small = st.integers(0, 4)
terms = st.tuples(small, st.none() | small, small)


@quick
@given(
    st.tuples(terms, terms, terms), st.lists(st.tuples(st.integers(0, 2), st.integers(1, 3), st.booleans()), max_size=8)
)
def test_the_first_overdraft_in_a_flat_cohort_is_caught(queues, arrivals):
    story, used, expected = Story(), [0, 0, 0], set()
    lent = [min(nominal, lending) for nominal, _, lending in queues]
    for index, (nominal, borrowing, _) in enumerate(queues):
        story.queue(f"q{index}", nominal, {"borrowingLimit": borrowing, "lendingLimit": lent[index]}, cohortName="c")
    for number, (index, cpu, stays) in enumerate(arrivals):
        story.run(f"w{number}", f"q{index}", cpu=str(cpu))
        used[index] += cpu
        nominal, borrowing, _ = queues[index]
        if borrowing is not None and used[index] > nominal + borrowing:
            expected.add("reservation-within-quota")
        if sum(max(0, used[i] - queues[i][0] + lent[i]) for i in range(3)) > sum(lent):
            expected.add("cohort-within-pool")
        if expected:
            break
        if not stays:
            story.delete(f"w{number}")
            used[index] -= cpu
    assert {each.check for each in story.judge().violations} == expected
