"""Beside Chainsaw, on one kept cluster: how long ten scenarios take, and how many brief violations each tool catches.

    python benchmarks/peer.py speed PATH_TO_CHAINSAW [--beside COMMIT] [--rounds 3]
    python benchmarks/peer.py catches PATH_TO_CHAINSAW [--violations 50]

Speed is the median time of the whole command, at each parallelism; the cluster is idle and empty before each.
It starts and removes that cluster, so run `abeyance down` first.

For catches, a rogue gives a suspended Job a pod for 20 ms at a seeded moment, and then marks the Job, which ends the
test. Chainsaw looks once at the end, or as often as it can. Both tools must also pass five Jobs that get no pod.
"""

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
from trees import Tree, parser_for, trees

from abeyance.backends import SCENARIO_LABEL
from abeyance.backends.sweep import clear
from abeyance.environments.pool import kept_folder
from abeyance.kube import Kube, Ref
from abeyance.reporting.conformance import read_conformance
from abeyance.systems.kueue.install.component import API
from abeyance.waiting import poll

KUBECONFIG = kept_folder() / "local-single" / "main" / "user.kubeconfig"
BRIEF = "benchmarks/scenarios/test_brief.py"
#: Chainsaw begins each assertion with a pause of 50 ms, so this many looks outlast the rogue.
_LOOKS = 30

#: Seconds, and whether each test passed.
Outcome = tuple[float, list[bool]]


def timed(command: Sequence[object], **options: object) -> float:
    begun = time.perf_counter()
    subprocess.run(list(map(str, command)), capture_output=True, **options)
    return time.perf_counter() - begun


def ours(tree: Tree, kube: Kube, *words: object) -> Outcome:
    with tempfile.TemporaryDirectory() as out:
        seconds = timed(tree.python("abeyance", "run", *words, "--out", out), cwd=tree.root, env=tree.env())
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


def speed(tree: Tree, kube: Kube, chainsaw: Path | None, rounds: int) -> None:
    ten = " or ".join(f"test_{each.__name__}" for each in TEN)
    tools = {f"Abeyance, {tree.name}": {n: partial(ours, tree, kube, "kueue", "-k", ten, f"-n{n}") for n in (3, 5, 10)}}
    for tool, flags in {"Chainsaw": [], "Chainsaw, no clean-up": ["--skip-delete"]}.items() if chainsaw else ():
        tools[tool] = {n: partial(theirs, kube, chainsaw, TEN, f"--parallel={n}", *flags) for n in (5, 10)}
    for tool, runs in tools.items():
        for n, run in runs.items():
            outcomes = [run() for _ in range(rounds)]
            if any(passed != [True] * len(TEN) for _, passed in outcomes):
                sys.exit(f"{tool} did not pass all ten: {outcomes}")
            print(f"{tool}, {n} at once: {statistics.median(each for each, _ in outcomes):.1f} s", flush=True)


def catches(tree: Tree, kube: Kube, chainsaw: Path, violations: int) -> None:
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
        "Abeyance": partial(ours, tree, kube, *(f"{BRIEF}::test_no_pod[{n:03}]" for n in range(CONTROLS + violations))),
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
    parser = parser_for(__doc__)
    parser.add_argument("what", choices=["speed", "catches"])
    parser.add_argument("chainsaw", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--violations", type=int, default=50, choices=range(1, 101), metavar="1..100")
    options = parser.parse_args()
    with trees(options.beside) as found:
        for tree in found if options.what == "speed" else found[-1:]:
            with tree.kept_cluster():
                if options.what == "speed":
                    speed(tree, Kube(KUBECONFIG), options.chainsaw if tree is found[-1] else None, options.rounds)
                else:
                    catches(tree, Kube(KUBECONFIG), options.chainsaw, options.violations)


if __name__ == "__main__":
    main()
