"""The project's Markdown, as a reader's browser parses it."""

from functools import cache

from markdown_it import MarkdownIt

from abeyance import paths

ROOT = paths.DATA
PAGES = sorted(
    each
    for pattern in ("*.md", "docs/**/*.md", "reports/*.md", "reports/*/qualification.md")
    for each in ROOT.glob(pattern)
)


def name(page):
    return str(page.relative_to(ROOT))


@cache
def tokens(page):
    blocks = MarkdownIt().enable("table").parse(page.read_text())
    return [each for block in blocks for each in (block, *(block.children or ()))]


def fenced(language):
    """Each block of code in that language, with its page."""
    return [(page, each.content) for page in PAGES for each in tokens(page) if each.info == language]
