"""What a run's page costs to write, and how it answers in Chromium with one history of 10,000 events.

    python benchmarks/page.py RUN

The long history is the run's own changes, end to end. It needs Chromium on PATH, and `pip install '.[browser]'`.
"""

import argparse
import json
import shutil
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from abeyance.history import Change, End, History, read, write
from abeyance.reporting.page import write_page
from abeyance.reporting.runs import SavedRun, read_run

EVENTS = 10_000
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
#: Milliseconds until the browser has laid out what an action changed.
TIMED = """action => {
  const began = performance.now();
  if (action.key) dispatchEvent(new KeyboardEvent("keydown", action));
  else Object.assign(document.querySelector(".filter"), action).dispatchEvent(new Event("input"));
  document.body.getBoundingClientRect();
  return performance.now() - began;
}"""


def timed_write(name: str, run: SavedRun, folder: Path) -> Path:
    wall, cpu = time.perf_counter(), time.process_time()
    page = write_page([run], folder)
    took = f"{time.perf_counter() - wall:.2f} s ({time.process_time() - cpu:.2f} s of CPU)"
    print(f"{name}: written in {took}, {page.stat().st_size / 1e6:.1f} MB")
    return page


def joined(run: SavedRun, folder: Path) -> SavedRun:
    """The run's real changes end to end as one history, repeated with new identities until there are enough."""
    changes: list[Change] = []
    histories = [read(run.folder / each.history) for each in run.results if each.history]
    while len(changes) < EVENTS:
        lap = f"{len(changes)}-"
        for history in histories:
            began = changes[-1].t if changes else 0
            for each in history.records:
                if isinstance(each, Change):
                    text = json.dumps(each.object).replace('"uid": "', f'"uid": "{lap}').replace('"ab-', f'"{lap}ab-')
                    changes.append(replace(each, t=began + each.t, object=json.loads(text)))
    write(History(histories[0].header, [*changes[:EVENTS], End(changes[EVENTS - 1].t)]), folder / "big.jsonl")
    return SavedRun(folder, [replace(run.results[0], verdict="passed", history="big.jsonl")])


def main(source: Path, scratch: Path) -> None:
    from playwright.sync_api import sync_playwright  # Deferred, so that --help works without it.

    run = read_run(source)
    timed_write(f"{len(run.results)} scenarios", run, scratch)
    big = timed_write(f"{EVENTS} events", joined(run, scratch), scratch)
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS).new_page()
        page.goto(big.as_uri())
        page.wait_for_selector(".history[aria-busy=false]")
        print(f"opened in {page.evaluate('performance.now()'):.0f} ms")
        actions = {
            "step": [{"key": "ArrowLeft"}] * 9,
            "zoom": [{"key": "+"}] * 9,
            "filter": [{"value": "workload"[:length]} for length in range(9)],
        }
        for name, each in actions.items():
            print(f"{name}: median {statistics.median(page.evaluate(TIMED, action) for action in each):.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", type=Path, metavar="RUN")
    with tempfile.TemporaryDirectory() as temporary:
        main(parser.parse_args().run, Path(temporary))
