"""Write the parts of the docs that the code already knows: `python docs/generate.py`.

Each part stands in its page between `<!-- generated: NAME ARGUMENT -->` and `<!-- end -->`, and is made by the function
of that name here. The text around it is written by hand.
"""

import ast
import inspect
import re
import shlex
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import typer
from ruamel.yaml import YAML

import abeyance
from abeyance import registry
from abeyance.cli import app
from abeyance.cli.options import OnScenarios
from abeyance.environments.system import systems
from abeyance.judge.defects import Defect, known_defects
from abeyance.settings import Settings

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = ROOT / "harness" / "abeyance"
PART = re.compile(r"(<!-- generated: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)

#: The heading of a public name: that of the first of these that its module's name contains.
SECTIONS = {
    "systems.multikueue": "MultiKueue",
    "systems.views": "Views",
    "systems.trustyai": "TrustyAI",
    "systems.kfp": "Kubeflow Pipelines",
    "scenario.condition": "Conditions",
    "scenario.witnesses": "Conditions",
    "systems.": "Kueue and its jobs",
    "scenario.holds": "Holds",
    "scenario.marks": "Marks and nodes",
    "backends.topology": "Marks and nodes",
    "backends.": "For extensions",
    "backends": "Marks and nodes",
    "scenario.": "Clusters and handles",
    "environments.upgrade": "Clusters and handles",
    "history": "Reading objects",
    "judge.quantity": "Reading objects",
    "kube": "Reading objects",
    "": "For extensions",
}
FIRST = ["Clusters and handles", "Conditions", "Marks and nodes", "Holds", "Kueue and its jobs", "Reading objects"]
#: The classes whose methods scenarios call.
WITH_MEMBERS = {"Cluster", "Handle", "KueueAdmin", "Fleet", "Worker", "TrustyAIAdmin", "KFPAdmin", "Run"}
#: Their methods that only the package calls.
INTERNAL = {"now", "state_at", "changes", "disturbed", "acting", "within"}
#: The systems under test, each with the release that a bug's command names if the bug was seen on it.
USUAL = {
    "kueue": "v0.17.8",
    "trustyai": "v1.32.0",
    "kfp": "2.17.0",
    "lws": "v0.8.0",
    "kuberay": "v1.6.2",
    "trainer": "v2.2.0",
}


FIELDS = Settings.whole().model_fields


def commands() -> str:
    def options(command: Any) -> Iterator[tuple[str, str]]:
        for each in command.params:
            if each.name not in FIELDS or each.help != FIELDS[each.name].description:
                names = [", ".join(each.opts)] if each.param_type_name == "option" else []
                default = f" Default: {each.default}." if each.default else ""
                yield code(" ".join([*names, each.metavar or ""]).strip()), each.help + default

    parts = []
    for name, command in vars(typer.main.get_command(app))["commands"].items():
        if isinstance(command, OnScenarios):
            command.complete()
        parts += [f"### abeyance {name}", wrap(command.help)]
        if rows := list(options(command)):
            parts.append(table(["Argument or option", "Meaning"], rows))
        taken = [each.name for each in command.params if each.name in FIELDS]
        offered = {option for each in command.params for option in each.opts}
        lacking = [each for each in FIELDS if flags([each]).strip("`") not in offered]
        if len(taken) > len(lacking):
            parts.append(wrap(f"It takes every [setting](#settings){' but ' * bool(lacking)}{flags(lacking)}."))
        elif taken:
            parts.append(f"Of the [settings](#settings), it takes {flags(taken)}.")
    return "\n\n".join(parts)


def settings() -> str:
    rows = [(flags([name]), field.description or "") for name, field in FIELDS.items()]
    return table(["Setting", "Meaning"], rows)


def action() -> str:
    inputs = YAML(typ="safe").load(ROOT / "action.yml")["inputs"]
    rows = [(code(name), code(each["default"]), each["description"]) for name, each in inputs.items()]
    return table(["Input", "Default", "Meaning"], rows)


def suite(name: str) -> str:
    files = sorted((ROOT / "suites" / name).glob("test_*.py"))
    rows = [(code(file.name), (ast.get_docstring(parse(file)) or "").partition("\n\n")[0]) for file in files]
    return table([f"File in `suites/{name}/`", "Subject"], rows)


def invariants(system: str) -> str:
    own = [each for each in registry.of(abeyance.Invariant).values() if each.__module__.split(".")[2] == system]
    rows = [(f"[`{each.id}`]({each.source})", each.__doc__ or sentence(each.claim), each.exceptions) for each in own]
    return table(["Id", "Promise", "When it does not bind"], rows)


def bugs() -> str:
    def row(bug: Defect) -> Sequence[str]:
        upstream = re.sub(r"https://\S+/(\d+)", r"[\1](\g<0>)", bug.upstream)
        explored = " Found by exploring." if scenarios().get(bug.scenario, Path()).stem == "test_explored" else ""
        title = sentence(bug.title) + explored
        releases = f"{bug.component} {code(bug.versions)}"
        return code(bug.id), title, releases, ", ".join(bug.seen), upstream, code(reproduction(bug))

    return table(["Id", "Bug", "Releases", "Seen on", "Upstream", "Command"], map(row, listed_bugs()))


def bug_count() -> str:
    counts = Counter(family for family, _ in {(system_of(each), each.id) for each in listed_bugs()})
    return wrap(
        f"Abeyance reproduces [{counts.total()} upstream bugs](docs/reference/track-record.md): "
        f"{counts['kueue']} in Kueue and its tools, {counts['trustyai']} in TrustyAI, {counts['kfp']} in KFP "
        f"and {counts['lws'] + counts['kuberay'] + counts['trainer']} in the operators of other jobs.",
    )


def listed_bugs() -> list[Defect]:
    """A bug with several entries is listed by its first, or by its first that names a scenario."""
    shown = {each.id for each in known_defects() if each.scenario}
    distinct: dict[tuple[str, str], Defect] = {}
    for each in known_defects():
        if each.scenario or each.id not in shown:
            distinct.setdefault((each.id, each.title), each)
    return sorted(distinct.values(), key=lambda each: list(USUAL).index(system_of(each)))


def system_of(bug: Defect) -> str:
    return next(name for name in USUAL if bug.component.startswith(name))


def reproduction(bug: Defect) -> str:
    if not bug.scenario:
        return ""
    system, file = system_of(bug), scenarios()[bug.scenario.partition("[")[0]]
    release = bug.seen[0] if bug.seen and USUAL[system] not in bug.seen else USUAL[system]
    words = ["abeyance", "hunt" if bug.intermittent else "run", file.parent.name, "-k", bug.scenario, "--use"]
    words += [f"{system}=DIR", "--use", f"{system}.version=main"] if release == "main" else [f"{system}={release}"]
    words += ["--published"] if bug.component.startswith("kueueviz") else []
    return shlex.join([*words, "--backend", "kind"] if system == "kfp" else words)


@cache
def scenarios() -> dict[str, Path]:
    files = (ROOT / "suites").glob("*/test_*.py")
    return {name: file for file in files for name in re.findall(r"^def (test_\w+)", file.read_text(), re.MULTILINE)}


def api() -> str:
    sections: dict[str, list[str]] = defaultdict(list)
    for name, module in public_names().items():
        heading = next(heading for part, heading in SECTIONS.items() if part in module)
        sections[heading].append(entry(name, *definition(name)))
        if name in WITH_MEMBERS:
            sections[heading].append(members(name, indent="  "))
    order = dict.fromkeys([*FIRST, *SECTIONS.values()])
    parts = [f"## {heading}\n\n" + "\n".join(sections[heading]) for heading in order]
    return "\n\n".join(["## Fixtures", table(["Fixture", "Gives"], fixtures()), *parts, "## Timeouts", timeouts()])


def fixtures() -> Iterator[tuple[str, str]]:
    modules = ["abeyance.plugin.fixtures", "abeyance.plugin.programs", *(each.fixtures for each in systems())]
    for module in filter(None, modules):
        for node in (each for each in parse(file_of(module)).body if isinstance(each, ast.FunctionDef)):
            if "pytest.fixture" in map(ast.unparse, node.decorator_list) and (text := ast.get_docstring(node)):
                yield code(node.name), text


def timeouts() -> str:
    names = ("CLAIM", "PROMPT", "RELAYED", "PIPELINE")
    file = file_of("abeyance.timeouts")
    found = defined_in(parse(file).body)
    rows = [
        (f"`timeouts.{each}`", f"{vars(abeyance.timeouts)[each]:g}", described(found[each], file)) for each in names
    ]
    return table(["For `within=`", "Seconds", "Use"], rows)


def members(name: str, indent: str = "") -> str:
    """The public attributes and methods that a class and its bases describe."""
    found: dict[str, tuple[ast.stmt, Path]] = {}
    for each in reversed(getattr(abeyance, name).__mro__):
        if registry.is_ours(each) and each.__name__ not in WITH_MEMBERS - {name}:
            file = file_of(each.__module__)
            body = vars(defined_in(parse(file).body)[each.__name__])["body"]
            found |= {key: (node, file) for key, node in defined_in(body).items() if described(node, file)}
    return "\n".join(entry(key, *found[key], indent) for key in found if key[0] != "_" and key not in INTERNAL)


def verbs() -> str:
    for system in systems():
        if system.exploring:
            import_module(system.exploring)
    entries = []
    for name, verb in registry.of(abeyance.Verb).items():
        if verb.__module__.startswith("abeyance.systems."):
            node = ast.parse(textwrap.dedent(inspect.getsource(verb.run))).body[0]
            entries.append("- " + wrap(f"`{name}{signature(node)}`: {verb.__doc__ or ''}".removesuffix(": "), "  "))
    return "\n".join(sorted(entries))


@cache
def public_names() -> dict[str, str]:
    """With the module that each is imported from."""
    imports = [each for each in parse(PACKAGE / "__init__.pyi").body if isinstance(each, ast.ImportFrom)]
    return {alias.name: f"abeyance.{each.module}" for each in imports if each.module for alias in each.names}


def definition(name: str) -> tuple[ast.stmt, Path]:
    module = public_names()[name]
    while name not in (found := defined_in((tree := parse(file_of(module))).body)):
        imports = (each for each in tree.body if isinstance(each, ast.ImportFrom))
        module = next(each.module or "" for each in imports if name in (alias.name for alias in each.names))
    return found[name], file_of(module)


def defined_in(body: Iterable[ast.stmt]) -> dict[str, ast.stmt]:
    found: dict[str, ast.stmt] = {}
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            found[node.name] = node
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            names = (each for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store))
            found |= {each.id: node for each in names}
        elif isinstance(node, ast.With):
            found |= defined_in(node.body)
    return found


def described(node: ast.stmt, file: Path) -> str:
    """The docstring of a function or a class, or the `#:` comment above an assignment."""
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return ast.get_docstring(node) or ""
    above = "\n".join(file.read_text().splitlines()[: node.lineno - 1])
    comments = re.findall(r"(?:\n *#.*)*\Z", above)[0]
    return " ".join(re.findall(r"#: (.*)", comments))


def entry(name: str, node: ast.stmt, file: Path, indent: str = "") -> str:
    text = described(node, file)
    if isinstance(node, ast.ClassDef) and "StrEnum" in map(ast.unparse, node.bases):
        text += f" One of {', '.join(map(code, defined_in(node.body)))}."
    return f"{indent}- " + wrap(f"`{name}{signature(node)}`: {text}", indent + "  ")


def signature(node: ast.stmt) -> str:
    """A function's parameters or a record's fields, without annotations."""
    if isinstance(node, ast.ClassDef):
        declared = (each for each in node.body if isinstance(each, ast.AnnAssign))
        fields = [ast.unparse(each.target) for each in declared if "ClassVar" not in ast.unparse(each.annotation)]
        plain = {"__init__", "__post_init__"}.isdisjoint(defined_in(node.body))
        return f"({', '.join(fields)})" if fields and plain else ""
    if not isinstance(node, ast.FunctionDef) or any("property" in ast.unparse(each) for each in node.decorator_list):
        return ""
    for each in ast.walk(node.args):
        if isinstance(each, ast.arg):
            each.annotation = None
    return "(" + re.sub(r"^(self|cls)(, (/, )?|$)", "", ast.unparse(node.args)) + ")"


def file_of(module: str) -> Path:
    path = PACKAGE.parent.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def parse(file: Path) -> ast.Module:
    return ast.parse(file.read_text())


def code(text: str) -> str:
    return f"`{text}`" if text else ""


def sentence(text: str) -> str:
    return f"{text if text.startswith('kueuectl') else text[0].upper() + text[1:]}."


def flags(names: Iterable[str]) -> str:
    return ", ".join(f"`--{name.replace('_', '-')}`" for name in names)


def wrap(text: str, indent: str = "") -> str:
    whole = re.sub(r"`[^`]+`", lambda span: span[0].replace(" ", "\0"), " ".join(text.split()))
    lines = textwrap.fill(whole, 116, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)
    return lines.replace("\0", " ")


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in cells) + " |"

    return "\n".join([line(head), "|---" * len(head) + "|", *map(line, rows)])


def pages() -> dict[Path, str]:
    """Each page that has a generated part, as it should be."""

    def fill(part: re.Match[str]) -> str:
        name, *arguments = part[2].split()
        return f"{part[1]}{globals()[name](*arguments)}\n\n{part[3]}"

    texts = {file: file.read_text() for file in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))}
    return {file: PART.sub(fill, text) for file, text in texts.items() if PART.search(text)}


if __name__ == "__main__":
    for page, content in pages().items():
        if page.read_text() != content:
            page.write_text(content)
            print(f"wrote {page.relative_to(ROOT)}")
