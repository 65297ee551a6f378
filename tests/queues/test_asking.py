"""What the queues suite works out before it asks Kueue."""

import json
import random
from pathlib import Path

import pytest

from abeyance.history import Change
from abeyance.kube.kubeconfig import kubeconfig
from abeyance.systems.kueue.invariants.model import State
from abeyance.systems.kueue.invariants.model.cohorts import Tree
from abeyance.systems.kueue.saved import Item, Saved, read, review
from abeyance.systems.kueue.scenario.queues import Quota, cluster_queue, kueue_object, resource_groups
from abeyance.systems.queues.aims import aims_of
from abeyance.systems.queues.install import field_in
from abeyance.systems.queues.quotas import Quotas
from abeyance.systems.queues.rows import rows_of

THORNY = Path(__file__).with_name("thorny")
POOL = ("f", "gpu")


def change(obj):
    return Change(0, "main", "found", obj | {"metadata": obj["metadata"] | {"uid": str(obj), "resourceVersion": "1"}})


def cohort(name, parent=None, quota=None):
    groups = resource_groups({"f": {"gpu": quota}}) if quota else None
    return change(kueue_object("Cohort", name, parentName=parent, resourceGroups=groups))


def aims(flavors, resources=("cpu",), config=None):
    queue = change(cluster_queue({name: dict.fromkeys(resources, 4) for name in flavors}, name="q"))
    made = {name: change(kueue_object("ResourceFlavor", name, **spec)) for name, spec in flavors.items()}
    return aims_of(queue, made, config or {})


def test_reach_follows_the_limits_of_every_level():
    saved = read(THORNY)
    quotas = Quotas(each.change for each in (*saved.all("Cohort"), *saved.all("ClusterQueue")))
    assert quotas.left("physics", ("reserved", "cpu")) == 7000  # Its cohort may borrow 3.
    assert quotas.left("physics", ("spot", "cpu")) == 2000
    assert quotas.left("retired", ("reserved", "cpu")) == 1000 + 2000 + 4000 + 2000  # Serving lends only 2 of its 8.
    quotas.draw("serving", "reserved", {"cpu": 15000})
    assert quotas.left("physics", ("reserved", "cpu")) == 0


@pytest.mark.parametrize("seed", range(40))
def test_running_totals_agree_with_the_model_of_admission(seed):
    dice = random.Random(seed)

    def quota():
        return Quota(nominal := dice.randint(0, 6), *(dice.choice([None, dice.randint(0, n)]) for n in (4, nominal)))

    holders = [cohort("c0"), *(cohort(f"c{n}", f"c{dice.randrange(n)}", quota()) for n in (1, 2, 3))]
    names = [f"q{n}" for n in range(5)]
    holders += [change(cluster_queue({"f": {"gpu": quota()}}, name=n, cohort=f"c{dice.randrange(4)}")) for n in names]
    quotas, state, used = Quotas(holders), State({}, holders), dict.fromkeys(names, 0)
    for name in dice.choices(names, k=12):
        back = dice.random() < 0.3
        amount = dice.randint(0, used[name] if back else quotas.left(name, POOL))
        quotas.draw(name, "f", {"gpu": amount}, back=back)
        used[name] += -amount if back else amount
        freed = {(each, POOL): -count for each, count in used.items()}
        assert [quotas.left(n, POOL) for n in names] == [Tree(state, n, names).left(POOL, freed) for n in names]


def test_cycle_of_cohorts_leaves_the_other_queues_their_quota():
    queues = [cluster_queue({"f": {"gpu": 2}}, name="lost", cohort="a"), cluster_queue({"f": {"gpu": 3}}, name="q")]
    assert Quotas([cohort("a", "b"), cohort("b", "a"), *map(change, queues)]).left("q", POOL) == 3


@pytest.mark.parametrize(
    ("first", "rivals"),
    [
        ({}, ["first"]),
        ({"nodeLabels": {"pool": "a"}}, []),
        ({"nodeLabels": {"zone": "a"}}, []),
        ({"nodeLabels": {"pool": "b"}}, ["first"]),
        ({"nodeTaints": [{"key": "spot", "effect": "NoSchedule"}]}, []),
        ({"topologyName": "racks"}, []),
    ],
)
def test_only_a_flavor_that_nothing_rules_out_is_a_rival(first, rivals):
    aim = aims({"first": first, "second": {"nodeLabels": {"pool": "b"}}})["second"]
    assert aim.rivals(aim.steering()) == rivals


def test_steering_never_rules_out_the_node_that_the_pod_is_meant_for():
    aim = aims({"first": {"nodeLabels": {"zone": "a"}}, "second": {"nodeLabels": {"pool": "b"}}})["second"]
    steering = aim.steering({"metadata": {"labels": {"zone": "a", "pool": "b"}}})
    assert steering == {"nodeSelector": {"pool": "b"}}
    assert aim.rivals(steering) == ["first"]


def test_quota_of_pods_is_asked_for_by_count():
    aim = aims({"f": {}}, ("cpu", "pods"))["f"]
    main, rest = aim.pod_sets(aim.nominal, {})
    assert (main["count"], rest["count"]) == (1, 3)
    assert main["template"]["spec"]["containers"][0]["resources"] == {"requests": {"cpu": "4"}}


def test_no_empty_pods_are_sent_to_a_topology():
    aim = aims({"f": {"topologyName": "racks"}}, ("cpu", "pods"))["f"]
    assert (len(aim.pod_sets(aim.nominal, {})), aim.left_out) == (1, ["pods"])


def test_resource_that_the_configuration_changes_is_left_out():
    rules = {"excludeResourcePrefixes": ["x.io/"], "transformations": [{"input": "gpu", "outputs": {"credits": "2"}}]}
    aim = aims({"f": {}}, ("cpu", "gpu", "x.io/nic", "credits"), {"resources": rules})["f"]
    assert (aim.nominal, aim.left_out) == ({"cpu": 4000, "credits": 4}, ["gpu", "x.io/nic"])


def test_row_knows_what_keeps_it_from_being_tried():
    objects = [
        kueue_object("ResourceFlavor", "f"),
        cluster_queue({"f": {"cpu": 1}}, name="sound"),
        cluster_queue({"g": {"cpu": 1}}, name="typo"),
        cluster_queue({"f": {"cpu": 1}}, name="held", stopPolicy="Hold"),
        cluster_queue({"f": {"cpu": 1}}, name="picky", namespaceSelector={"matchLabels": {"team": "a"}}),
        cluster_queue({"f": {"cpu": 1}}, name="checked", admissionChecksStrategy={"admissionChecks": [{"name": "c"}]}),
    ]
    objects += [kueue_object("LocalQueue", n := each["metadata"]["name"], clusterQueue=n) for each in objects[1:]]
    saved = Saved(Item(each, lambda *_: "here") for each in objects)
    rows = {row.queue: row for row in rows_of(saved, review(saved).mistakes)}
    assert {name for name, row in rows.items() if row.should_be_active} == {"sound", "picky"}
    assert "names ResourceFlavor g" in rows["typo"].mistake.cause
    assert (rows["checked"].mistake, rows["checked"].unsaved) == (None, "AdmissionCheck c")
    assert [name for name, row in rows.items() if row.assumes_labels] == ["picky"]


@pytest.mark.parametrize(
    ("message", "field"),
    [
        (
            "denied: spec.resourceGroups[0].flavors[1].name: Duplicate",
            ("spec", "resourceGroups", 0, "flavors", 1, "name"),
        ),
        ('strict decoding error: unknown field "spec.cohortname"', ("spec", "cohortname")),
        ("no", ()),
    ],
)
def test_refusal_leads_to_its_field(message, field):
    assert field_in(message) == field


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ([], "--queues PATH"),
        (["--queues", "absent"], "absent"),
        (["--queues", "flavor.json"], "it has no LocalQueue"),
        (["--queues", THORNY, "--backend", "kind"], "runs on `local` only"),
        (["--queues", THORNY, "--backend", "existing", "--kubeconfig", "config.json"], "runs on `local` only"),
    ],
)
def test_bad_input_starts_nothing(user, options, said):
    (user.folder / "flavor.json").write_text(json.dumps(kueue_object("ResourceFlavor", "f")))
    (user.folder / "config.json").write_text(json.dumps(kubeconfig("own", "https://127.0.0.1:1", "", "token")))
    ran = user.abeyance("run", "queues", *options)
    assert (ran.status, said in ran.output) == (2, True), ran.output
    assert not ran.out.exists()
