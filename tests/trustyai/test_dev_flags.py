"""What people paste after --dev-flags."""

import json
import textwrap

import pytest

from abeyance.artifacts import Source
from abeyance.errors import InputError
from abeyance.settings import Settings
from abeyance.systems.trustyai.install.build import Build
from abeyance.systems.trustyai.install.dev_flags import read_dev_flags

URI = "https://code.invalid/operator/tarball/topic"
BLOCK = f"devFlags:\n  manifests:\n    - uri: {URI}\n      contextDir: config\n      sourcePath: ''\n"
OTHER = BLOCK.replace("operator", "other")
CLUSTER = f"""Seen on our test cluster:

kind: DataScienceCluster
spec:
  components:
    dashboard:
      managementState: Managed
      managementState: Removed
{textwrap.indent(OTHER, " " * 6)}
    trustyai:
      managementState: Managed

      # the branch with the fix
{textwrap.indent(BLOCK, " " * 6)}
    ray:
      managementState: Removed

And the job: it starts at once.
"""
COMMENT = f"""Built.

📦 PR image: registry.invalid/ci/operator:abc

📦 LMES driver image: registry.invalid/ci/driver:abc

📦 LMES job image: registry.invalid/ci/job:abc

{BLOCK}
Thanks: looks fine.
"""
MARKDOWN = f"""📦 [PR image](https://registry.invalid/ci/operator:abc): `registry.invalid/ci/operator:abc`
📦 [LMES driver image](https://registry.invalid/ci/driver:abc): `registry.invalid/ci/driver:abc`
📦 [LMES job image](https://registry.invalid/ci/job:abc): `registry.invalid/ci/job:abc`
```yaml
{textwrap.indent(BLOCK, " " * 6)}```
"""
ENTRY = {"uri": URI, "contextDir": "config"}


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (file := tmp_path / "pasted.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    return save


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(BLOCK, id="block"),
        pytest.param(CLUSTER, id="cluster amid prose, with a repeated key and another component's flags"),
        pytest.param(COMMENT, id="comment"),
        pytest.param(MARKDOWN, id="markdown"),
        pytest.param("Use this:\n" + textwrap.indent(BLOCK, "    "), id="indented under prose"),
        pytest.param(textwrap.indent(BLOCK, "> "), id="quoted"),
        pytest.param(BLOCK.replace(" ", "\N{NO-BREAK SPACE}"), id="from a web page"),
        pytest.param(CLUSTER.replace("\n", "\r\n").encode("utf-16"), id="from PowerShell"),
        pytest.param(BLOCK + "    - uri: https://code.invalid/second\n", id="a second entry"),
        pytest.param(BLOCK + "\n" + BLOCK, id="twice"),
        pytest.param(
            json.dumps({"spec": {"components": {"trustyai": {"devFlags": {"manifests": [ENTRY]}}}}}), id="json"
        ),
    ],
)
def test_each_form_gives_the_same_manifests(saved, text):
    found = read_dev_flags(saved(text)).manifests
    assert (found.uri, found.context_dir, found.source_path) == (URI, "config", "")


@pytest.mark.parametrize("text", [COMMENT, MARKDOWN], ids=["as shown", "as written"])
def test_the_comment_gives_three_images(saved, text):
    flags = read_dev_flags(saved(text))
    wanted = [f"registry.invalid/ci/{name}:abc" for name in ("operator", "driver", "job")]
    assert [flags.image, flags.driver_image, flags.job_image] == wanted


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no devFlags for trustyai"),
        ("kserve:\n" + textwrap.indent(BLOCK, "  "), "no devFlags for trustyai"),
        (BLOCK + OTHER, "2 devFlags blocks"),
        ("devFlags: {}", "no list of manifests"),
        (BLOCK.replace("contextDir", "contextdir"), "did you mean 'contextDir'"),
        (BLOCK.replace(URI, "code.invalid/x"), "not the http"),
        (BLOCK.replace("''", "../../elsewhere"), "leads out of the tarball"),
        ("prose\n" + BLOCK.replace("''", "]"), "line 6: not valid YAML"),
        ("PR image: Not//An/Image\n" + BLOCK, "PR image: "),
    ],
)
def test_bad_input_names_the_file_and_the_cause(saved, text, cause):
    with pytest.raises(InputError, match=f"pasted.txt.*{cause}"):
        read_dev_flags(saved(text))


def test_use_wins_over_the_file(saved):
    settings = Settings.load({"dev_flags": saved(COMMENT), "use": ["trustyai.image=registry.invalid/mine:1"]})
    build = Build.of(Source.parse("trustyai", settings.use))
    assert (build.image, build.driver_image) == ("registry.invalid/mine:1", "registry.invalid/ci/driver:abc")
    assert (build.manifests, build.version) == (URI, None)
