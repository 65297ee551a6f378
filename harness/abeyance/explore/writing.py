"""A program as a scenario, and as commands for someone who does not have Abeyance."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from shlex import quote
from textwrap import indent
from typing import Any

import abeyance
from abeyance.explore.pods import dressed
from abeyance.explore.program import Part, Program, Setup, Step
from abeyance.explore.verb import as_yaml, needs_solitude, target_of, verbs
from abeyance.files import parse_yaml
from abeyance.history import dig


def as_module(programs: Mapping[str, Program], about: str) -> str:
    """A file of scenarios, by their names. It depends on no generator."""
    imports: dict[str, set[str]] = {"abeyance": set()}
    tests = []
    for name, program in programs.items():
        marks = [_environment(program.setup)]
        marks += [_call("nodes", program.setup.nodes, {})] if program.setup.nodes else []
        marks += ["alone"] if needs_solitude(program) else []
        imports["abeyance"] |= {each.partition("(")[0] for each in marks}
        for part in program.setup.parts:
            public = getattr(getattr(abeyance, part.name, None), "__module__", "") == part.module
            imports.setdefault("abeyance" if public else part.module, set()).add(part.name)
        halves = ("\n".join(map(_code, steps)) for steps in (program.world, program.steps))
        body = indent("\n\n".join(filter(None, halves)) or "play.rest()", "    ")
        tests.append("".join(f"@{each}\n" for each in marks) + f"def {name}(play):\n{body}\n")
    heads = "".join(f"from {module} import {', '.join(sorted(names))}\n" for module, names in sorted(imports.items()))
    docstring = about.replace("\\", "\\\\").replace('"""', r"\"\"\"")
    return f'"""{docstring}\n"""\n\n{heads}\n\n' + "\n\n".join(tests)


def as_lines(program: Program) -> list[str]:
    """Each step, briefly."""
    return [_brief(each) for each in (*program.world, *program.steps)]


def as_report(program: Program, *, title: str, tested: str, seen: str) -> str:
    """Markdown to paste into an issue."""
    setup = program.setup
    settings = [_fenced("yaml", f"# {it.name}\n{as_yaml(dict(it.options))}") for it in setup.parts if it.options]
    installed = ", ".join(_call(each.name, each.args, {}).removesuffix("()") for each in setup.parts)
    parts = [
        f"# {title}",
        f"Seen on {tested}. Installed: {installed}{', with these settings:' if settings else '.'}",
        *settings,
        "## Steps",
        _fenced("sh", as_commands(program)),
        "## What happened",
        "Names here have a prefix, which kept this run apart from others on its cluster.",
        _fenced("", seen),
    ]
    return "\n\n".join(parts) + "\n"


def as_commands(program: Program) -> str:
    steps, known = [*program.world, *program.steps], verbs()
    obedient = any(known[each.verb].tells_pods for each in steps)
    lines: list[str] = []
    made: set[tuple[str, str]] = set()
    for each in steps:
        kubectl = f"kubectl --context {quote(each.on)}" if each.on else "kubectl"
        if each.verb == "create":
            each = replace(each, args=[dressed(each.args[0], obedient=obedient)])
            lines += _preparations(kubectl, each, made)
        lines.append(known[each.verb].kubectl(kubectl, *each.args, **each.options))
    return "\n".join(lines)


def _preparations(kubectl: str, step: Step, made: set[tuple[str, str]]) -> Iterator[str]:
    """What `apply` does unasked."""
    kind, metadata = step.args[0]["kind"], step.args[0]["metadata"]
    namespace = metadata["name"] if kind == "Namespace" else dig(metadata, "namespace", default="default")
    if kind != "Namespace" and namespace != "default" and (step.on, namespace) not in made:
        yield f"{kubectl} create namespace {quote(namespace)}"
    made.add((step.on, namespace))
    if kind == "Node" and (step.on, "/nodes") not in made:
        made.add((step.on, "/nodes"))
        yield "# Nodes are fake ones, which kwok keeps ready. Each has its name as the label kubernetes.io/hostname."


def _environment(setup: Setup) -> str:
    words = [_part(each) for each in setup.parts]
    words += [f"topology={_literal(setup.topology)}"] if setup.topology != "single" else []
    words += [f"without={tuple(setup.without)!r}"] if setup.without else []
    return f"environment({', '.join(words)})"


def _part(part: Part) -> str:
    return _call(part.name, part.args, part.options)


def _code(step: Step) -> str:
    options = {**step.options, **({"on": step.on} if step.on else {})}
    if step.verb == "create":
        text = as_yaml(step.args[0])
        if not re.search(r'\\|"""', text) and parse_yaml(text, "a manifest") == [step.args[0]]:
            rest = "".join(f", {key}={_literal(value)}" for key, value in options.items())
            return f'play.create("""\n{indent(text, "    ")}"""{rest})'
    return _call(f"play.{step.verb}", step.args, options)


def _brief(step: Step) -> str:
    args = list(step.args)
    if step.verb == "create":
        rest = {key: value for key, value in args[0].items() if key not in ("apiVersion", "kind")}
        rest["metadata"] = {key: value for key, value in rest["metadata"].items() if key not in ("name", "namespace")}
        rest = {key: value for key, value in rest.items() if value != {}}
        args = [target_of(args[0]), *([rest] if rest else [])]
    words = [each if isinstance(each, str) else json.dumps(each) for each in args]
    words += [f"{key}={json.dumps(value)}" for key, value in step.options.items()]
    return " ".join([f"{step.on}: {step.verb}" if step.on else step.verb, *words])


def _call(name: str, args: Sequence[Any], options: Mapping[str, Any]) -> str:
    return f"{name}({', '.join([*map(_literal, args), *(f'{key}={_literal(each)}' for key, each in options.items())])})"


def _literal(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_literal(key)}: {_literal(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)


def _fenced(language: str, text: str) -> str:
    fence = "`" * max([3, *(len(each) + 1 for each in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"
