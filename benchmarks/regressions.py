"""Which planted regressions are caught by the gate, by the whole kueue suite, and by exploring.

python benchmarks/regressions.py PROGRAM NAMES RESULTS --release v0.17.8 [--stages gate suite explore]

PROGRAM is a Kueue with regressions behind switches, and the file NAMES has their names. It turns on those that
$SWITCHES lists, with commas. With none on, it appends to the file $SWITCHES_DIFFERED the name of each switch that would
have changed a decision, unless the name is there already.

A catch is status 1 with a failure that the same scenario does not have with no switch on. A switch is tried only on
the scenarios during which it would have changed a decision, and after the gate it is looked for together with the
others and then confirmed alone. So every rate is a lower bound. Run the same command again to resume from RESULTS.
"""

import argparse
import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from abeyance import paths
from abeyance.judge import Verdict
from abeyance.reporting.conformance import FILE, read_conformance

STAGES = ("gate", "suite", "explore")
#: How many scenarios the first command gets. Each later one gets four times as many: starting one is not free.
_FIRST_BATCH = 12
#: How often the clean run's sightings are collected, and how far outside a scenario one still counts for it.
_LOOK_EVERY, _SLACK = 0.25, 1.0


@dataclass
class Outcome:
    """Of one command. A scenario is named as `abeyance run` takes it."""

    status: int
    #: The checks that failed, by scenario. A known defect is not among them.
    failures: dict[str, list[str]] = field(default_factory=dict)
    #: How long each scenario that was judged took.
    seconds: dict[str, float] = field(default_factory=dict)
    #: With no switch on: for each that would have changed a decision, the scenarios that were running.
    differed: dict[str, list[str]] = field(default_factory=dict)


class Measurement:
    """The stages. `state` is plain data, which is given to `save` whenever it has changed."""

    def __init__(self, lab: "Lab", names: Sequence[str], state: dict[str, Any], save: Callable[[], None]) -> None:
        self._lab, self._names, self._state, self._save = lab, names, state, save
        self._clean, self._switches = state.setdefault("clean", {}), state.setdefault("switches", {})
        for name in names:
            self._switches.setdefault(name, {"caught": None, "missed": {}})

    def gate(self) -> None:
        for name in self._open("gate"):
            clean, begun = self._baseline("gate", ["kueue", "--profile", "gate"]), time.monotonic()
            scenarios = self._promising(clean, [name])
            for batch in _batches(scenarios):
                outcome = self._lab.run([name], batch, until_failure=not clean.failures)
                if found := _new(outcome, clean):
                    self._credit(name, "gate", found, time.monotonic() - begun)
                    break
                if not outcome.seconds:  # As when Kueue never gets ready. It would hide the others in a later stage.
                    self._switches[name]["missed"] = dict.fromkeys(STAGES, "nothing could be judged")
                    self._save()
                    break
            else:
                self._miss([name], "gate", clean)

    def suite(self) -> None:
        """Only the scenarios that the gate lacks."""
        if not self._open("suite"):
            return
        known = self._clean.get("gate", {}).get("seconds", ())
        rest = [each for each in self._lab.scenarios() if each not in known]
        clean = self._baseline("suite", rest) if rest else Outcome(0)
        begun = time.monotonic()
        for batch in _batches(self._promising(clean, self._open("suite"))):
            while on := [name for name in self._open("suite") if set(batch) & set(clean.differed.get(name, ()))]:
                outcome = self._lab.run(on, batch)
                found = _new(outcome, clean)
                for name in on:
                    if own := [each for each in found if each in clean.differed[name]]:
                        alone = outcome if on == [name] else self._lab.run([name], own)
                        if confirmed := _new(alone, clean):
                            self._credit(name, "suite", confirmed, time.monotonic() - begun)
                if set(on) <= set(self._open("suite")):
                    break
                # What was caught may have hidden others, in the scenarios that it failed or left unjudged.
                batch = [each for each in batch if each in found or each not in outcome.seconds]
        self._miss(self._open("suite"), "suite", clean)

    def explore(self, seconds: float, seed: int, slices: int) -> None:
        """In slices, between which what has been caught is taken out. Replays are not charged to the time."""
        explored = self._state.setdefault("explored", {})  # Other names may share the file, and so the clean runs.
        done = explored.setdefault(" ".join(self._names), {"slices": 0, "seconds": 0.0})
        while (on := self._open("explore")) and (left := seconds - done["seconds"]) >= 1:
            begun = time.monotonic()
            programs = self._lab.explore(on, min(left, seconds / slices), seed + done["slices"])
            spent = done["seconds"] + time.monotonic() - begun
            if programs:
                clean = self._lab.run([], programs)
                for name in on:
                    if (own := self._promising(clean, [name])) and (found := _new(self._lab.run([name], own), clean)):
                        self._credit(name, "explore", found, spent)
            done |= {"slices": done["slices"] + 1, "seconds": spent}
            self._save()
        self._miss(self._open("explore"), "explore", None)

    def _open(self, stage: str) -> list[str]:
        records = {name: self._switches[name] for name in self._names}
        return [name for name, each in records.items() if not each["caught"] and stage not in each["missed"]]

    def _baseline(self, stage: str, words: Sequence[str]) -> Outcome:
        if stage not in self._clean:
            outcome = self._lab.run([], words)
            if not outcome.seconds:
                raise SystemExit(f"with no switch on, the {stage} judged no scenario (status {outcome.status})")
            self._clean[stage] = vars(outcome)
            self._save()
        return Outcome(**self._clean[stage])

    def _promising(self, clean: Outcome, names: Sequence[str]) -> list[str]:
        """Where these switches make a difference: first what has caught others, then what is quick."""
        catches = Counter(by for each in self._switches.values() if each["caught"] for by in each["caught"]["by"])
        scenarios = {each for name in names for each in clean.differed.get(name, ())}
        return sorted(scenarios, key=lambda each: (-catches[each], clean.seconds[each], each))

    def _credit(self, name: str, stage: str, found: dict[str, list[str]], seconds: float) -> None:
        self._switches[name]["caught"] = {"stage": stage, "by": found, "seconds": round(seconds, 1)}
        self._save()

    def _miss(self, names: Sequence[str], stage: str, clean: Outcome | None) -> None:
        for name in names:
            why = "changes no decision" if clean and not clean.differed.get(name) else "no new failure"
            self._switches[name]["missed"][stage] = why
        self._save()


def _new(outcome: Outcome, clean: Outcome) -> dict[str, list[str]]:
    """The failures that count as a catch. A scenario that the clean run did not judge shows nothing."""
    judged = {each: checks for each, checks in outcome.failures.items() if each in clean.seconds}
    new = {each: sorted(set(checks) - set(clean.failures.get(each, ()))) for each, checks in judged.items()}
    return {each: checks for each, checks in new.items() if checks and outcome.status == 1}


def _batches(scenarios: Sequence[str]) -> Iterator[list[str]]:
    start, size = 0, _FIRST_BATCH
    while start < len(scenarios):
        yield list(scenarios[start : start + size])
        start, size = start + size, size * 4


def during(sightings: Sequence[tuple[float, str]], spans: dict[str, tuple[float, float]]) -> dict[str, list[str]]:
    """The scenarios that each switch was seen in. One seen only outside them, as at Kueue's start, bears on all."""
    seen: dict[str, set[str]] = {}
    for at, name in sightings:
        running = (each for each, (start, end) in spans.items() if start - _SLACK <= at <= end + _SLACK)
        seen.setdefault(name, set()).update(running)
    return {name: sorted(scenarios or spans) for name, scenarios in seen.items()}


class Lab:
    """Runs the commands on clusters that stay up, in a cache of its own. Between commands only Kueue restarts."""

    def __init__(self, program: Path, release: str, folder: Path, workers: int) -> None:
        self._program, self._release, self._folder, self._workers = program, release, folder, workers
        self._cache, self._differed = folder / "cache", folder / "differed"
        self._up = False
        self._cache.mkdir(parents=True, exist_ok=True)
        for shared in paths.cache().iterdir():
            if not shared.name.startswith(("kept", "runs")) and not (self._cache / shared.name).exists():
                (self._cache / shared.name).symlink_to(shared)

    def close(self) -> None:
        self._abeyance("down")

    def scenarios(self) -> list[str]:
        command = [sys.executable, "-m", "pytest", "--collect-only", "-q", f"--rootdir={paths.DATA}", "suites/kueue"]
        listed = subprocess.run(command, cwd=paths.DATA, check=True, capture_output=True, text=True).stdout
        return [line for line in listed.splitlines() if line.startswith("suites/") and "::" in line]

    def run(self, on: Sequence[str], words: Sequence[str], *, until_failure: bool = False) -> Outcome:
        """`words` are scenarios, or a suite and its options."""
        workers = min(self._workers, len(words)) if "kueue" not in words else self._workers
        self._start()
        with self._sightings() as sightings:
            status, out = self._judge(on, "run", *words, f"-n{workers}", passed=["-x"] * until_failure)
        outcome, spans = Outcome(status), {}
        for each in read_conformance(out).scenarios:
            name = _as_given(each.id, words)
            if each.verdict == Verdict.FAILED:
                outcome.failures[name] = [one.check for one in each.violations if not one.defect] or ["failed"]
            if each.verdict not in (Verdict.INCONCLUSIVE, Verdict.NOT_RUN):
                outcome.seconds[name] = each.seconds or 0
                end = (out / each.history).stat().st_mtime  # A history is saved as its scenario ends.
                spans[name] = end - outcome.seconds[name], end
        outcome.differed = during(sightings, spans)
        return outcome

    def explore(self, on: Sequence[str], seconds: float, seed: int) -> list[str]:
        """The files of the programs that failed, one for each cause. Shrinking would only use up the time."""
        self._start()
        words = f"--time={seconds:.0f}s", f"--seed={seed}", "--shrink=0", f"-n{self._workers}"
        _, out = self._judge(on, "explore", "kueue", *words)
        return sorted(map(str, out.rglob("test_*.py")))

    def _start(self) -> None:
        if not self._up and self._abeyance("up", "kueue", *self._using([])):
            raise SystemExit(f"the clusters did not start: see {self._folder / 'log'}")
        self._up = True

    def _judge(self, on: Sequence[str], *words: str, passed: Sequence[str] = ()) -> tuple[int, Path]:
        out = Path(tempfile.mkdtemp(prefix=f"{'+'.join(on[:3]) or 'clean'}-", dir=self._folder))
        begun = time.monotonic()
        status = self._abeyance(*words, *self._using(on), f"--out={out}", *(["--", *passed] if passed else []))
        print(f"{words[0]} {out.name}: status {status} after {time.monotonic() - begun:.0f} s", file=sys.stderr)
        if status not in (0, 1, 3) or not (out / FILE).exists():
            raise SystemExit(f"abeyance {words[0]} gave no answer: see {self._folder / 'log'}")
        return status, out

    def _using(self, on: Sequence[str]) -> list[str]:
        """An operator inherits no variable, so a script sets them. To the harness each script is another build."""
        variable = f"SWITCHES={','.join(on)}" if on else f"SWITCHES_DIFFERED={self._differed}"
        script = self._folder / "kueue"
        script.write_text(f'#!/bin/sh\nexec env {shlex.join([variable, str(self._program)])} "$@"\n')
        script.chmod(0o755)
        return [f"--use=kueue.binary={script}", f"--use=kueue.version={self._release}"]

    def _abeyance(self, *words: str) -> int:
        env = os.environ | {"ABEYANCE_CACHE": str(self._cache), "ABEYANCE_SETTINGS": os.devnull}
        with (self._folder / "log").open("a") as log:
            print("$ abeyance", shlex.join(words), file=log, flush=True)
            command = [sys.executable, "-m", "abeyance", *words]
            return subprocess.run(command, cwd=paths.DATA, env=env, stdout=log, stderr=log, check=False).returncode

    @contextmanager
    def _sightings(self) -> Iterator[list[tuple[float, str]]]:
        """Takes the program's file away again and again, so that it tells when each switch would differ."""
        sightings: list[tuple[float, str]] = []
        stop = threading.Event()

        def collect() -> None:
            while not stop.wait(_LOOK_EVERY):
                with suppress(FileNotFoundError):
                    names = self._differed.replace(self._folder / "taken").read_text().split()
                    sightings.extend((time.time(), name) for name in names)

        thread = threading.Thread(target=collect)
        thread.start()
        try:
            yield sightings
        finally:
            stop.set()
            thread.join()


def _as_given(scenario: str, words: Sequence[str]) -> str:
    """A program's id depends on where pytest's root fell, so a program goes by its file."""
    file = scenario.partition("::")[0]
    return next((each for each in words if each.endswith(f"/{file}")), scenario)


def summary(names: Sequence[str], state: dict[str, Any]) -> Iterator[str]:
    records = {name: state["switches"][name] for name in names}
    for name, record in records.items():
        if caught := record["caught"]:
            scenario, checks = next(iter(caught["by"].items()))
            yield f"{name}: {caught['stage']}, after {caught['seconds']:.0f} s: {scenario} ({', '.join(checks)})"
        else:
            yield f"{name}: not caught ({'; '.join(f'{stage}: {why}' for stage, why in record['missed'].items())})"
    counts, total = Counter(each["caught"]["stage"] for each in records.values() if each["caught"]), 0
    for stage in STAGES:
        total += counts[stage]
        untried = sum(not each["caught"] and stage not in each["missed"] for each in records.values())
        yield f"up to {stage}: {total} of {len(names)}" + (f", with {untried} not tried" if untried else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("names", type=Path)
    parser.add_argument("results", type=Path, help="a JSON file; the runs' own results go in a folder beside it")
    parser.add_argument("--release", required=True, help="the release that the program is with no switch on")
    parser.add_argument("--stages", nargs="+", choices=STAGES, default=STAGES)
    parser.add_argument("--workers", type=int, default=4)
    parser.add_argument("--seconds", type=float, default=600, help="how long to explore")
    parser.add_argument("--slices", type=int, default=5, help="in how many commands")
    parser.add_argument("--seed", type=int, default=1, help="of the first of them")
    given = parser.parse_args()
    results = given.results.absolute()
    try:
        names = given.names.read_text().split()
        state = json.loads(results.read_text()) if results.exists() else {}
        program = given.program.resolve(strict=True)
    except OSError as error:
        parser.error(f"{error.filename}: {error.strerror}")

    def save() -> None:
        (draft := results.with_suffix(".draft")).write_text(json.dumps(state, indent=1) + "\n")
        draft.replace(results)

    lab = Lab(program, given.release, results.with_suffix(".runs"), given.workers)
    measurement = Measurement(lab, names, state, save)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the clusters are removed then too.
    try:
        if "gate" in given.stages:
            measurement.gate()
        if "suite" in given.stages:
            measurement.suite()
        if "explore" in given.stages:
            measurement.explore(given.seconds, given.seed, given.slices)
    finally:
        lab.close()
    print("\n".join(summary(names, state)))


if __name__ == "__main__":
    main()
