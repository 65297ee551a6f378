"""The real Kueue, under a user's Helm values and under a Configuration that it refuses."""

import json

import pytest

pytestmark = pytest.mark.live

HEAD = "apiVersion: config.kueue.x-k8s.io/v1beta2\nkind: Configuration\n"
FITS, PARTIAL, POD = (
    "test_job_that_fits_runs_to_completion",
    "test_partial_admission_shrinks_a_job_to_fit",
    "test_plain_pod_is_gated_until_admitted",
)


def test_values_with_gates_in_the_flag_and_namespaces_that_opt_in(user):
    config = HEAD + "managedJobsNamespaceSelector: {matchLabels: {example.com/queued: 'true'}}"
    values = {
        "enableCertManager": True,
        "controllerManager": {"featureGates": [{"name": "PartialAdmission", "enabled": False}]},
        "managerConfig": {"controllerManagerConfigYaml": config},
    }
    (user.folder / "mine.yaml").write_text(json.dumps(values))
    ran = user.abeyance("run", "kueue", "-n0", "-k", f"{FITS} or {PARTIAL} or {POD}", "--use", "kueue.values=mine.yaml")
    assert ran.status == 0, ran.output
    assert [ran.results[each]["verdict"] for each in (FITS, PARTIAL, POD)] == ["passed", "not run", "not run"]
    header = json.loads((ran.out / ran.results[FITS]["history"]).read_text().partition("\n")[0])
    assert header["clusters"]["main"]["components"]["kueue"]["config"]["featureGates"] == {"PartialAdmission": False}
    assert "kueue.values=mine.yaml" in header["again"]
    for report in (ran.output, (ran.out / "summary.md").read_text(), (ran.out / "index.html").read_text()):
        assert "the Helm values in mine.yaml" in report
        assert "enableCertManager is left out" in report


def test_configuration_that_kueue_refuses_is_bad_input_and_is_tried_once(user):
    (user.folder / "mine.yaml").write_text(HEAD + "waitForPodReady: {timeout: 5m}")
    ran = user.abeyance("run", "kueue", "-n0", "-k", f"{FITS} or {POD}", "--use", "kueue.config=mine.yaml")
    assert ran.status == 2, ran.output
    assert "mine.yaml: Kueue refuses these settings" in ran.output
    assert 'unknown field "waitForPodReady"' in ran.output
    assert ran.output.count("installing kueue") == 1
