"""Where KueueViz comes from, and what is said when it cannot be had."""

import pytest

from abeyance.environments.checks import check_use
from abeyance.errors import InputError
from abeyance.network.web import fetch, serve_pages


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("kueueviz", "v0.1.0", "the oldest release that has it is v0.15.0"),
        ("kueueviz", ".", "a folder is not a backend"),
        ("kueueviz.url", "ws://127.0.0.1:1", "not an address"),
        ("kueueviz.url", "http://me:word@127.0.0.1", "not an address"),
        ("kueueviz.url", "http://127.0.0.1:port", "not an address"),
        ("kueueviz-frontend", ".", "not a built frontend"),
        ("kueue.kueuectl", "absent", "no such file"),
    ],
)
def test_bad_input(key, value, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("index.html", "package.json"):  # A frontend's source has both.
        (tmp_path / name).touch()
    with pytest.raises(InputError, match=cause):
        check_use({key: value})


def test_without_kueueviz_nothing_starts_and_the_summary_says_how_to_supply_it(user):
    done = user.abeyance("run", "views", "-k", "kueueviz")
    assert done.status == 3
    assert "--use kueueviz.binary=FILE" in done.output
    assert "--use kueueviz-frontend=DIR" in done.output
    assert "starting" not in done.output


def test_pages_are_served_from_their_folder_alone(tmp_path):
    (folder := tmp_path / "build").mkdir()
    for file in (folder / "index.html", folder / "app.js", tmp_path / "outside"):
        file.write_text(file.name)
    with serve_pages(folder) as port:
        answers = [fetch(f"http://127.0.0.1:{port}{path}").text for path in ("/app.js", "/cohort/x", "/%2e%2e/outside")]
    assert answers == ["app.js", "index.html", "index.html"]
