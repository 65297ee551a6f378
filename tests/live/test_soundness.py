"""Green can be trusted: what must be caught is caught, and what proves nothing does not pass."""

import pytest

pytestmark = pytest.mark.live


def test_rogue_writer_is_caught_every_time(probe):
    ran = probe("rogue.py")
    caught = [each for each in ran.results.values() if "FAILED  unsuspended-only-after-admission" in each["text"]]
    assert (len(caught), ran.status) == (20, 1), ran.output
    assert all("by the scenario" in each["text"] for each in caught)


def test_no_witness_comes_before_what_it_should_catch(probe):
    ran = probe("unrestrained.py")
    assert [each["headline"].partition(":")[0] for each in ran.results.values()] == ["never"] * 15, ran.output


def test_no_never_passes_while_kueue_is_frozen(probe):
    ran = probe("frozen.py", "-n", "0")
    assert [each["verdict"] for each in ran.results.values()] == ["inconclusive"] * 7, ran.output
    assert all("kueue was not running" in each["text"] for each in ran.named("test_witness_from_another_controller"))
    assert ran.status == 3


def test_damage_is_reported_and_the_clusters_are_rebuilt(probe):
    ran = probe("damage.py", "-n", "0")
    assert {name: each["verdict"] for name, each in ran.results.items()} == {
        "test_operator_crashes": "failed",
        "test_teardown_is_blocked": "inconclusive",
        "test_api_server_dies": "inconclusive",
        "test_afterwards": "passed",
    }, ran.output
    assert "FAILED  no-crash" in ran.results["test_operator_crashes"]["text"]
    assert "Job job-1 (finalizers: example.com/for-ever)" in ran.results["test_teardown_is_blocked"]["text"]
    assert "kube-apiserver on cluster main has exited" in ran.results["test_api_server_dies"]["text"]
