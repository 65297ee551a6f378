"""What the harness makes of the operator's manifests, and of the ways to name them."""

import pytest
from images import samples

from abeyance.artifacts import Artifacts, Source
from abeyance.artifacts.images.archive import read_image
from abeyance.errors import InputError, NotRun
from abeyance.scenario.marks import require_unblocked
from abeyance.settings import Settings
from abeyance.systems.trustyai.install.build import Build
from abeyance.systems.trustyai.install.component import TrustyAI
from abeyance.systems.trustyai.install.manifests import Manifests
from abeyance.systems.trustyai.install.pod_images import STAND_IN, write_stand_in

from . import stand_in


def package(component, settings=None, **parts):
    use = {f"trustyai.{part}": str(value) for part, value in parts.items()}
    return component.package(Artifacts(use, print, settings))


@pytest.fixture
def plain(tmp_path):
    return stand_in.write_objects(tmp_path / "operator.yaml", stand_in.objects())


def test_the_default_is_a_release_with_its_own_images():
    build = Build.of(Source())
    assert build.version == "v1.32.0"
    assert [each.rpartition(":")[2] for each in (build.image, build.driver_image)] == ["v1.32.0"] * 2
    assert build.archive.endswith("/v1.32.0.tar.gz")


def test_services_stay_as_shipped_unless_asked(plain):
    assert package(TrustyAI(), manifests=plain).info.config["services"] == ["TAS", "LMES"]

    info = package(TrustyAI(job_manager=True), manifests=plain).info
    assert info.config["services"] == ["TAS", "LMES", "JOB_MGR"]
    assert {"JOB_MGR is turned on", "Kueue's ServiceAccount may get, list and watch LMEvalJobs"} < set(info.changes)


def test_a_service_with_a_conversion_webhook_is_left_out():
    objects = stand_in.objects()
    converted = {"names": {"kind": "Other"}, "conversion": {"strategy": "Webhook"}}
    objects.append({"kind": "CustomResourceDefinition", "metadata": {"name": "others"}, "spec": converted})
    manifests = Manifests(objects, "origin")
    manifests.leave_out_openshift()
    assert manifests.services == ["LMES"]
    assert "others" not in [each["metadata"]["name"] for each in manifests.objects]


def test_an_image_is_set_in_the_variable_that_overrides_the_setting_too():
    manifests = Manifests(stand_in.objects(), "origin")
    manifests.container["env"] = [{"name": "RELATED_IMAGE_ODH_TA_LMES_JOB_IMAGE", "value": "theirs"}]
    manifests.set("lmes-pod-image", "mine")
    assert manifests.container["env"][0]["value"] == manifests.settings["lmes-pod-image"] == "mine"


@pytest.mark.parametrize(("lacking", "cause"), [("Deployment", "one Deployment"), ("ConfigMap", "lmes-. settings")])
def test_other_manifests_are_refused(tmp_path, lacking, cause):
    file = stand_in.write_objects(tmp_path / "x.yaml", [each for each in stand_in.objects() if each["kind"] != lacking])
    with pytest.raises(InputError, match=f"x.yaml: expected .*{cause}"):
        package(TrustyAI(), manifests=file)


def test_a_tree_with_no_overlay_for_kueue_does_not_run_its_scenarios(tmp_path):
    (tmp_path / "config/overlays/odh").mkdir(parents=True)
    with pytest.raises(NotRun, match="no job manager"):
        package(TrustyAI(job_manager=True), manifests=tmp_path)


def test_an_existing_cluster_needs_nothing_fetched(closed):
    assert package(TrustyAI(), Settings(backend="existing"), archives=f"http://{closed}").read_config


@pytest.mark.parametrize(("version", "blocker"), [("v1.38.0", "T4"), ("main", "T3")])
def test_a_defect_blocks_only_the_versions_that_have_it(version, blocker):
    for unaffected in ("v1.32.0", None):
        require_unblocked("test_any", ["T3", "T4"], "trustyai", unaffected)
    with pytest.raises(NotRun, match=f"blocked by {blocker}"):
        require_unblocked("test_any", ["T3", "T4"], "trustyai", version)


def test_the_stand_in_image_is_the_pod_image_with_a_user(tmp_path):
    base = samples.docker_save(tmp_path / "base.tar", samples.tar(samples.file("bin/sh", b"shell")))
    write_stand_in(tmp_path / "made.tar", base)
    image = read_image(tmp_path / "made.tar")
    assert (image.names, image.config["config"]["User"]) == ((STAND_IN,), "65532:65532")
    assert samples.content(image, "/bin/sh") == b"shell"
