#!/usr/bin/env python3
"""Runs `flagrace search` on each matrix file in a folder, and times its choice again by hand.

The choice is built through its export, and compared with GCC under the matrix's first `flags`, or
else -O3 -march=native. A file NAME.held-out may hold another run line for that comparison.
"""

import argparse
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import rivals
from programs import Build, Program, exported, gcc_with, speedups

SPACE = Path(__file__).resolve().parents[2] / "tools/search/space"


def search(
    program: Program, arguments: argparse.Namespace, scratch: Path
) -> tuple[Build, str, float]:
    """With an empty cache. Returns the choice as built by hand, its name, and the time taken."""
    run = arguments.out.resolve() / program.name
    line = [arguments.flagrace, "search", program.file, "--budget", f"{arguments.seconds}s"]
    line += ["--out", run, "--cache", scratch / "cache", "--html", run / "report.html"]
    line += ["--compiler", "g++"] if arguments.rivals else []
    for timer in program.table.get("timer", []):
        line += ["--timer", timer["name"]]
    start = time.monotonic()
    with run.with_suffix(".log").open("w") as log:
        subprocess.run([*line, "-v"], stdout=log, stderr=log, check=True)
        seconds = time.monotonic() - start
        choose = [arguments.flagrace, "choose", run, "--export", run / "export"]
        advice = subprocess.run(choose, stdout=subprocess.PIPE, stderr=log, check=True, text=True)
        log.write(advice.stdout)
    name = advice.stdout.splitlines()[0].removeprefix("ship").strip()
    return program.build(exported(run / "export"), scratch / "choice"), name, seconds


def flag_count(name: str) -> int:
    return sum(word != "-mllvm" for word in name.split()[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, required=True, help="for the searches' run folders")
    parser.add_argument("--flagrace", default="flagrace")
    parser.add_argument("--seconds", type=float, default=60, help="for each search")
    parser.add_argument("--draw", type=int, help="take only so many programs, by lot")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--rivals",
        action="store_true",
        help="GCC alone, and random search and OpenTuner for as long",
    )
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    files = sorted(arguments.folder.glob("*.toml"))
    if arguments.draw:
        files = sorted(random.Random(arguments.seed).sample(files, arguments.draw))
    tuners = [rivals.random_search, rivals.open_tuner] if arguments.rivals else []
    with tempfile.TemporaryDirectory() as folder:
        options = rivals.gcc_options(SPACE, Path(folder)) if tuners else []

    gains: list[list[float]] = []
    counts: list[int] = []
    for program in map(Program, files):
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder)
            choice, name, seconds = search(program, arguments, scratch)
            builds = [program.build(gcc_with(program.usual_flags), scratch / "usual"), choice]
            tried = []
            for tuner in tuners:
                (scratch / tuner.__name__).mkdir()
                trials = rivals.Trials(program, arguments.seconds, scratch / tuner.__name__)
                tuner(trials, options, arguments.seed)
                builds.append(trials.best or builds[0])
                tried.append(f"{tuner.__name__} tried {trials.count}")
            line = program.held_out_line
            expected = program.build(gcc_with("-O2"), scratch / "plain").output(line)
            verdict = "right" if choice.agrees_with(expected, line) else "WRONG"
            found = speedups(builds, line, min(arguments.seconds / 30, 10) * len(builds))
        gains.append([each.value for each in found])
        counts.append(flag_count(name))
        print(program.name, *found, verdict, f"{seconds:.0f} s", name, *tried, sep="\t", flush=True)

    means = [f"{statistics.geometric_mean(column):.3f}" for column in zip(*gains, strict=True)]
    print("geometric mean", *means, f"median flags: {statistics.median(counts):g}", sep="\t")


if __name__ == "__main__":
    main()
