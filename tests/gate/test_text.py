"""Names and messages stay text in Markdown, in GitHub's annotations and in JUnit."""

import re
from xml.etree import ElementTree

import pytest
from gate.verdicts import result, violation
from markdown_it import MarkdownIt

from abeyance.reporting.answer import Ending
from abeyance.reporting.github import annotations
from abeyance.reporting.markdown import markdown

NASTY = [
    "<script>alert(1)</script>",
    "` <img src=x> `` [a](b) @everyone | *x*",
    "x\n```\n<script>\n````\n# heading",
    "x\r\n::error::forged, 100%0A\x1b[2K",
]


def answer(text, baseline=None):
    failed = result(violation(claim=text, summary=text), name=f"test_a[{text}]", version=text)
    return Ending([failed], text, problems=[(3, text)]).answer(baseline)


@pytest.mark.parametrize("text", NASTY)
@pytest.mark.parametrize("compared", [False, True])
def test_markdown_shows_it_only_as_code(text, compared):
    def outside_code(text):
        source = markdown(answer(text, [result(name=f"test_a[{text}]", version=f"{text}0")] if compared else None))
        return re.sub(r"(?s)<code[^>]*>.*?</code>", "CODE", MarkdownIt("commonmark").render(source))

    assert outside_code(text) == outside_code("plain")


def test_markdown_keeps_the_name():
    assert "<code>test_a[&lt;script&gt;alert(1)&lt;/script&gt;]</code>" in MarkdownIt().render(
        markdown(answer(NASTY[0]))
    )


def test_markdown_fits_in_a_comment():
    results = [result(violation(summary=f"{n}" + "x" * 5000), name=f"test_{n}") for n in range(100)]
    text = markdown(Ending(results, "").answer())
    assert len(text) < 65536
    assert "`test_99`" in text
    assert text.endswith("```\n\nThe rest is in `conformance.json`.\n")


@pytest.mark.parametrize("text", NASTY)
def test_annotation_is_one_command_with_one_property(text):
    _, line = annotations(answer(text))
    title, message = re.fullmatch(r"::error title=([^:,\r\n]*)::([^\r\n\x1b]*)", line).groups()
    assert title.startswith("failed%3A test_a[")
    assert set(re.findall("%..", message)) <= {"%0A", "%25"}
    assert ("100%250A" in message) == ("100%" in text)


def test_inconclusive_is_told_from_failed():
    unsure, failed = (Ending([each], "").answer() for each in (result(doubt="no witness"), result(violation())))
    assert [each.partition(" ")[0] for each in annotations(unsure)] == ["::warning"] * 2
    assert [each.partition(" ")[0] for each in annotations(failed)] == ["::error"] * 2
    assert [markdown(each).splitlines()[0] for each in (unsure, failed)] == [
        "## Abeyance: inconclusive",
        "## Abeyance: failed",
    ]


SCENARIO = """
import pytest
from abeyance import Need, needs

@needs(Need.CONTAINERS)  # Not run, so no cluster starts.
@pytest.mark.parametrize("name", ['<script>"&'])
def test_named(cluster, name):
    pass

def test_plain():
    print("::error::forged")
    assert False
"""


def test_run_under_actions(user):
    (user.folder / "test_own.py").write_text(SCENARIO)
    step = user.folder / "step.md"
    step.write_text("earlier\n")
    user.env |= {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(step)}
    ran = user.abeyance("run", "test_own.py", "-n0")

    unheeded, heeded = re.fullmatch(r"(?s)::stop-commands::(\w+)\n(.*)\n::\1::\n(.*)", ran.output).groups()[1:]
    assert ("::error::forged" in unheeded, "forged" in heeded) == (True, False)
    assert (ran.status, heeded.startswith("::error title=Abeyance%3A failed::")) == (1, True)
    assert step.read_text() == f"earlier\n{(ran.out / 'summary.md').read_text()}\n"
    assert '`test_named[<script>"&]`' in step.read_text()
    assert "Command: `abeyance run test_own.py -n 0`" in step.read_text()
    suite = ElementTree.parse(ran.out / "junit.xml").find("testsuite")
    names = [(suite.get("name"), each.get("classname"), each.get("name")) for each in suite]
    assert ("abeyance", "test_own", 'test_named[<script>"&]') in names
