"""Beside Chainsaw, on one kept cluster: how long ten scenarios take, and how many brief violations each tool catches.

    abeyance up
    python benchmarks/peer.py speed PATH_TO_CHAINSAW [--rounds 3]
    python benchmarks/peer.py catches PATH_TO_CHAINSAW [--violations 50]

Speed is the median time of the whole command, at each parallelism; the cluster is idle and empty before each.

For catches, a rogue gives a suspended Job a pod for 20 ms at a seeded moment, and then marks the Job, which ends the
test. Chainsaw looks once at the end, or as often as it can. Both tools must also pass five Jobs that get no pod.
"""

import argparse
import json
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from chainsaw_tests import TEN, Script, job_named
from rogue import CONTROLS, DONE, Rogue, victim

from abeyance.backends import SCENARIO_LABEL
from abeyance.backends.sweep import clear
from abeyance.environments.pool import kept_folder
from abeyance.kube import Kube, Ref
from abeyance.reporting.conformance import read_conformance
from abeyance.systems.kueue.install.component import API
from abeyance.waiting import poll

KUBECONFIG = kept_folder() / "local-single" / "main" / "user.kubeconfig"
BRIEF = Path(__file__).with_name("scenarios") / "test_brief.py"
#: Chainsaw begins each assertion with a pause of 50 ms, so this many looks outlast the rogue.
_LOOKS = 30

#: Seconds, and whether each test passed.
Outcome = tuple[float, list[bool]]


def timed(command: Sequence[object], **options: object) -> float:
    begun = time.perf_counter()
    subprocess.run(list(map(str, command)), capture_output=True, **options)
    return time.perf_counter() - begun


def ours(kube: Kube, *words: object) -> Outcome:
    with tempfile.TemporaryDirectory() as out:
        seconds = timed([sys.executable, "-m", "abeyance", "run", *words, "--out", out])
        results = sorted(read_conformance(Path(out)).scenarios, key=lambda each: each.id)
    if unsure := [each.text for each in results if each.verdict not in ("passed", "failed")]:
        sys.exit(unsure[0])
    await_idle(kube)
    return seconds, [each.verdict == "passed" for each in results]


def theirs(kube: Kube, chainsaw: Path, tests: Sequence[Callable[[Script], None]], *flags: str) -> Outcome:
    scripts = [Script(f"cs-{secrets.token_hex(3)}") for _ in tests]
    with tempfile.TemporaryDirectory() as scratch:
        for write, script in zip(tests, scripts, strict=True):
            write(script)
            Path(scratch, script.tag).mkdir()
            Path(scratch, script.tag, "chainsaw-test.yaml").write_text(json.dumps(script.document()))
        command = [chainsaw.absolute(), "test", "--report-format=JSON", *flags]
        seconds = timed(command, cwd=scratch, env={"KUBECONFIG": str(KUBECONFIG)})
        report = json.loads(Path(scratch, "chainsaw-report.json").read_text())
    passed = {each["name"]: each["status"] == "passed" for each in report["tests"]}
    for script in scripts:
        if "--skip-delete" in flags or not passed[script.tag]:
            clear(kube, script.tag, nodes=False)
            kube.delete(Ref("v1", "Namespace", script.tag))
    await_idle(kube)
    return seconds, [passed[each.tag] for each in scripts]


def await_idle(kube: Kube) -> None:
    def empty() -> bool:
        going = any("deletionTimestamp" in each["metadata"] for each in kube.list(Ref("v1", "Namespace"))[0])
        return not (going or kube.list(Ref(API, "ClusterQueue"), selector=SCENARIO_LABEL)[0])

    poll("the last command's objects to go", empty)


def speed(kube: Kube, chainsaw: Path, rounds: int) -> None:
    ten = " or ".join(f"test_{each.__name__}" for each in TEN)
    tools = {
        "Abeyance": {n: partial(ours, kube, "kueue", "-k", ten, f"-n{n}") for n in (1, 2, 3, 4)},
        "Chainsaw": {n: partial(theirs, kube, chainsaw, TEN, f"--parallel={n}") for n in (5, 10)},
        "Chainsaw, no clean-up": {
            n: partial(theirs, kube, chainsaw, TEN, f"--parallel={n}", "--skip-delete") for n in (5, 10)
        },
    }
    for tool, runs in tools.items():
        for n, run in runs.items():
            outcomes = [run() for _ in range(rounds)]
            if any(passed != [True] * len(TEN) for _, passed in outcomes):
                sys.exit(f"{tool} did not pass all ten: {outcomes}")
            print(f"{tool}, {n} at once: {statistics.median(each for each, _ in outcomes):.1f} s", flush=True)


def catches(kube: Kube, chainsaw: Path, violations: int) -> None:
    def watchful(it: Script, *, number: int, looks: int) -> None:
        name = it.create(victim(number))
        for _ in range(looks):
            it.look()
        it.do("assert", job_named(name) | {"metadata": {"name": name, "annotations": {DONE: "true"}}})
        it.no_pod(name)

    def chainsaw_with(looks: int) -> Outcome:
        tests = [partial(watchful, number=number, looks=looks) for number in range(CONTROLS + violations)]
        return theirs(kube, chainsaw, tests, "--parallel=4", "--skip-delete")

    tools = {
        "Abeyance": partial(ours, kube, *(f"{BRIEF}::test_no_pod[{n:03}]" for n in range(CONTROLS + violations))),
        "Chainsaw, looking once": partial(chainsaw_with, 0),
        "Chainsaw, looking all the time": partial(chainsaw_with, _LOOKS),
    }
    for tool, run in tools.items():
        with Rogue(kube) as rogue:
            _, passed = run()
        if not all(passed[:CONTROLS]) or len(rogue.lives) != violations:
            sys.exit(f"{tool}: a Job with no pod failed, or the rogue made {len(rogue.lives)} pods: {passed}")
        life = statistics.median(rogue.lives) * 1000
        print(f"{tool} caught {passed.count(False)} of {violations}; a pod lived {life:.0f} ms", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["speed", "catches"])
    parser.add_argument("chainsaw", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--violations", type=int, default=50, choices=range(1, 101), metavar="1..100")
    options = parser.parse_args()
    if not KUBECONFIG.exists():
        parser.error("run `abeyance up` first")
    if options.what == "speed":
        speed(Kube(KUBECONFIG), options.chainsaw, options.rounds)
    else:
        catches(Kube(KUBECONFIG), options.chainsaw, options.violations)


if __name__ == "__main__":
    main()
