"""The docs' examples. Those that need no cluster are run, and the others are parsed as the product parses them."""

import ast
import re
import shlex
import shutil
import tomllib
from itertools import takewhile
from unittest.mock import patch

import pytest
import typer
from docs.pages import PAGES, ROOT, fenced, name, tokens

import abeyance
from abeyance import registry
from abeyance.artifacts import PARTS
from abeyance.backends import Topology
from abeyance.cli import app
from abeyance.cli.matrix import read_cells
from abeyance.cli.options import OnScenarios
from abeyance.environments.component import Component
from abeyance.files.manifests import read_manifests
from abeyance.judge.defects import defects_in
from abeyance.settings import Settings

COMMANDS = typer.main.get_command(app).commands
COMMAND = re.compile(r"(?:^|[ /])abeyance (?=[a-z])(.*)")
SCENARIOS = "".join(each.read_text() for each in ROOT.glob("suites/*/test_*.py"))


def commands(page):
    """The words after `abeyance`, in blocks of shell and in the text."""
    for token in tokens(page):
        if token.type == "code_inline" or token.info in ("sh", "console"):
            for line in token.content.replace("\\\n", "").splitlines():
                if (token.info != "console" or line.startswith("$ ")) and (found := COMMAND.search(line)):
                    words = shlex.split(found[1].removesuffix(")"), comments=True)
                    yield list(takewhile(lambda word: word not in ("||", "&&", ">"), words))


def check_command(words):
    command, *arguments = words
    if isinstance(COMMANDS[command], OnScenarios):
        COMMANDS[command].complete()
    if len(arguments) < 2:  # The text names a command, or one option of it.
        options = {option for each in COMMANDS[command].params for option in each.opts}
        assert {each for each in arguments if each.startswith("--")} <= options
        return
    with patch("abeyance.environments.extension.load_extension"):  # The file is the reader's own.
        given = COMMANDS[command].make_context(command, arguments).params
    parts = {"kubernetes": ()} | {key: (*PARTS, *each.parts) for key, each in registry.of(Component).items()}
    for source in (each for key in ("use", "upgrade_from", "baseline") for each in given.get(key) or () if "=" in each):
        component, _, part = source.partition("=")[0].partition(".")
        assert part in ("", *parts[component])
    for scenario in re.findall(r"test_\w+", " ".join(re.findall(r"-k ([^-]*)", " ".join(words)))):
        assert f"def {scenario}" in SCENARIOS


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_commands_have_real_options_and_scenarios(page):
    for words in commands(page):
        check_command(words)


@pytest.mark.parametrize("line", ["walk", "run --fast", "run kueue --fast", "run --use kueue.x=1", "run -k test_none"])
def test_wrong_command_is_noticed(tmp_path, line):
    (tmp_path / "page.md").write_text(f"Run `abeyance {line}`.")
    [words] = commands(tmp_path / "page.md")
    with pytest.raises(Exception, match=r"walk|--fast|'x'|test_none"):
        check_command(words)


def test_python_imports_only_public_names():
    trees = [ast.parse(code) for _, code in fenced("python")]
    imports = [each for tree in trees for each in ast.walk(tree) if isinstance(each, ast.ImportFrom)]
    assert {each.module for each in imports} == {"abeyance"}
    assert {alias.name for each in imports for alias in each.names} <= set(dir(abeyance))


@pytest.mark.parametrize(
    ("page", "read"),
    [
        ("docs/qualify.md", lambda file: read_cells(file, Settings())),
        ("docs/debugging.md", read_manifests),
        ("docs/reference/formats.md", lambda file: (defects_in if "id:" in file.read_text() else Topology.read)(file)),
    ],
)
def test_yaml_is_accepted(tmp_path, page, read):
    blocks = [text for each, text in fenced("yaml") if name(each) == page]
    assert blocks
    for index, text in enumerate(blocks):
        (file := tmp_path / f"{index}.yaml").write_text(text)
        assert read(file)


def test_settings_are_accepted():
    stored = [tomllib.loads(text) for _, text in fenced("toml")]
    assert stored
    whole = Settings.whole()
    for each in stored:
        assert whole(**{key.replace("-", "_"): value for key, value in each.items()}) != whole()


@pytest.fixture
def clone(user):
    shutil.copytree(ROOT / "fixtures" / "histories", user.folder / "fixtures" / "histories")
    return user


def test_readme_shows_what_is_printed(clone):
    [session] = [text for page, text in fenced("console") if name(page) == "README.md"]
    command, _, shown = session.partition("\n")
    ran = clone.abeyance(*shlex.split(command)[2:])
    assert ran.status == 0
    assert re.fullmatch("(?s)" + ".*".join(map(re.escape, shown.split("...\n"))), ran.output), ran.output


def test_commands_on_recorded_runs_pass(clone):
    pages = [each for each in PAGES if name(each) != "README.md"]
    found = [words for page in pages for words in commands(page) if any("fixtures/" in each for each in words)]
    assert found
    for words in found:
        ran = clone.abeyance(*words)
        assert ran.status == 0, ran.output


def test_generator_of_an_extension_makes_programs(user):
    [code] = [code for page, code in fenced("python") if name(page) == "docs/extending.md"]
    (user.folder / "mine.py").write_text(code)
    ran = user.abeyance("explore", "batch", "--extension", "mine.py", "--seed", "7", "--only", "3,12", "--show")
    assert (ran.status, ran.output.count('play.finish("Job/a")')) == (0, 2), ran.output
