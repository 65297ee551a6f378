"""index.html: one or more runs, as one file that needs no network. docs/reference/page.md says how to read it."""

from abeyance.reporting.page.document import write_page

__all__ = ["write_page"]
