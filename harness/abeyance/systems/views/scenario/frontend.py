"""KueueViz's frontend, in a browser."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from abeyance.scenario.cluster import Cluster
from abeyance.scenario.handle import Handle
from abeyance.systems.views.invariants import pages
from abeyance.systems.views.invariants.facts import Reading
from abeyance.systems.views.invariants.tables import Row
from abeyance.systems.views.scenario.agreement import Unreadable, View, comes_about, subject_of
from abeyance.systems.views.scenario.kueueviz import page_of

if TYPE_CHECKING:
    from playwright.sync_api import BrowserContext, ConsoleMessage, Page

_Read = Callable[[Sequence[Row]], Reading]

_LISTS: dict[str, _Read] = {
    "/": pages.dashboard,
    "/resource-flavors": pages.resource_flavors,
    "/cohorts": pages.cohorts,
    "/cluster-queues": pages.cluster_queues,
    "/local-queues": pages.local_queues,
    "/workloads": pages.workloads,
}
_DETAILS = {"ClusterQueue": pages.cluster_queue, "LocalQueue": pages.local_queue}
#: Every table's rows, by heading. A cell that spans rows counts in each; a row that spans columns is a note.
_ROWS = """() => [...document.querySelectorAll("table")].flatMap(table => {
  const text = cell => cell.innerText.replace(/\\u200b/g, "").trim();
  const headings = [...table.tHead?.rows[0].cells ?? []].map(text), above = [];
  return [...table.tBodies[0]?.rows ?? []].filter(row => row.cells[0].colSpan === 1).map(row => {
    const cells = [...row.cells];
    return Object.fromEntries(headings.map((heading, column) => {
      if (!above[column]?.left) {
        const cell = cells.shift();
        above[column] = {text: cell ? text(cell) : "", left: cell?.rowSpan ?? 1};
      }
      above[column].left--;
      return [heading, above[column].text];
    }));
  });
})"""


class Frontend:
    """The `frontend` fixture. Each view is a tab that is loaded once, so whatever changes in it does so live."""

    def __init__(
        self, cluster: Cluster, window: "BrowserContext", url: str, backend: str, keep: Callable[[str, bytes], None]
    ) -> None:
        """`keep` puts a picture into the report."""
        self._cluster, self._window, self._url, self._keep = cluster, window, url.rstrip("/"), keep
        self._tabs: dict[str, Page] = {}
        self._errors: list[str] = []
        # What a deployment's ConfigMap would say.
        socket = "ws" + backend.removeprefix("http")
        env = json.dumps({"VITE_WEBSOCKET_URL": socket, "REACT_APP_WEBSOCKET_URL": socket})
        window.route("**/env.js", lambda route: route.fulfill(content_type="text/javascript", body=f"window.env={env}"))
        window.on("console", self._logged)
        window.on("weberror", lambda thrown: self._errors.append(f"uncaught: {thrown.error.message}"))

    def page(self, of: Handle | str) -> View:
        """The page at a path, such as "/cluster-queues", or the page of a queue."""
        if isinstance(of, str):
            return self._view(of, _LISTS[of])
        return self._view(page_of(of), partial(_DETAILS[of.kind], subject_of(of)))

    def workload_states(self) -> View:
        """The columns of /workloads that say what has become of each."""
        return self._view("/workloads", pages.workload_states)

    def sign_in(self, token: str) -> View:
        """Claim that a visitor is asked for a token, and give it. Returns the dashboard that follows."""
        view = self.page("/")
        tab = self._tabs["/"]
        field = tab.get_by_label("Bearer Token")
        comes_about(self._cluster, "the page asks for a token", lambda: None if field.count() else _text(tab))
        field.fill(token)
        tab.get_by_role("button", name="Sign In").click()
        return view

    def logged_no_error(self) -> None:
        """Claim that no page has thrown an exception or written an error to its console."""
        comes_about(self._cluster, "no page logs an error", lambda: "\n".join(dict.fromkeys(self._errors)), within=0)

    def photograph(self) -> None:
        """Put a picture of each tab into the report."""
        for path, tab in self._tabs.items():
            self._keep(
                path[1:].replace(self._cluster.session.tag + "-", "").replace("/", "-") or "dashboard",
                tab.screenshot(full_page=True),
            )

    def _view(self, path: str, read: _Read) -> View:
        if not (tab := self._tabs.get(path)):
            tab = self._tabs[path] = self._window.new_page()
            with self._cluster.session.step(f"open {path}"):
                tab.goto(self._url + path)
            tab.evaluate("window.abeyanceLoaded = true")

        def reading() -> Reading:
            if not tab.evaluate("window.abeyanceLoaded"):
                raise Unreadable("the page has reloaded itself")
            if not (rows := tab.evaluate(_ROWS)):
                raise Unreadable(_text(tab))
            return read(rows)

        return View(f"KueueViz's page {path}", self._cluster, reading)

    def _logged(self, message: "ConsoleMessage") -> None:
        if message.type == "error":
            self._errors.append(f"{message.text} ({message.location['url']})")


def _text(tab: "Page") -> str:
    return f"the page reads: {' '.join(tab.inner_text('body').split())[:300]}"
