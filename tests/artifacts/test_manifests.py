import io
import tarfile

import pytest

from abeyance.artifacts import manifests
from abeyance.errors import InputError

TWO = "# a comment\n---\napiVersion: v1\nkind: Namespace\nmetadata: {name: a}\n---\n---\n" + (
    "kind: List\nitems:\n- {apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: {day: 2026-01-01}}\n"
)


def load(path):
    return manifests.load(str(path), "config/default", lambda: pytest.fail("kustomize was fetched"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "all.yaml").write_text(TWO, encoding=encoding, newline="\r\n")
    namespace, config = load(tmp_path / "all.yaml")
    assert (namespace["kind"], config["data"]) == ("Namespace", {"day": "2026-01-01"})


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a: [", "line 1: not valid YAML|line 2: not valid YAML"), ("kind: Pod", "document 1 lacks"), ("", "holds no")],
)
def test_bad_file_is_named(tmp_path, text, cause):
    (tmp_path / "all.yaml").write_text(text)
    with pytest.raises(InputError, match=f"all.yaml.*({cause})"):
        load(tmp_path / "all.yaml")


def test_tarball_cannot_write_outside_its_folder(tmp_path):
    with tarfile.open(tmp_path / "tree.tgz", "w:gz") as tar:
        tar.addfile(tarfile.TarInfo("../outside"), io.BytesIO())
    with pytest.raises(InputError, match="cannot be unpacked"):
        manifests.unpack(tmp_path / "tree.tgz", tmp_path / "inside", "tree.tgz")
    assert not (tmp_path / "outside").exists()


def test_directory_without_a_kustomization_is_named(tmp_path):
    with pytest.raises(InputError, match=r"no kustomization\.yaml, at the top or in config/default"):
        load(tmp_path)


def test_bundled_component_is_not_fetched(tmp_path):
    for folder, resource in ("default", "../bundled"), ("bundled", "https://example.invalid/all.yaml"):
        (tmp_path / "tree/config" / folder).mkdir(parents=True)
        (tmp_path / "tree/config" / folder / "kustomization.yaml").write_text(f"resources: [{resource}]\n")
    stand_in = tmp_path / "kustomize"
    stand_in.write_text(
        '#!/bin/sh\necho "apiVersion: v1\nkind: Seen\nmetadata: {name: a}"; cat "$2/../bundled/kustomization.yaml"\n'
    )
    stand_in.chmod(0o755)

    def seen(*without):
        return manifests.load(str(tmp_path / "tree"), "config/default", lambda: stand_in, without)[0]["resources"]

    assert (seen("config/bundled"), seen()) == ([], ["https://example.invalid/all.yaml"])
