#!/usr/bin/env python3
"""Plants faults in a C project, one at a time, and scores what `flagrace explain` says of each.

Each fault goes into a function that the run line reaches, drawn by lot. Every one is explained
with the same two sets of flags, so that the flags do not give its kind away.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

RIGHT_FLAGS = "-O0"
WRONG_FLAGS = "-O2 -march=native -ffast-math"

# By kind: the flag to name, and statements that set `result`.
FAULTS = {
    "compensated sum": (
        "-fassociative-math",
        (
            "static volatile double large = 1e16, small = 0.5; double sum = large, carry = 0;"
            "for (int i = 0; i < 64; ++i) {"
            " double y = small - carry, t = sum + y; carry = (t - sum) - y; sum = t; }"
            "volatile double kept = sum; result = kept - large;"
        ),
    ),
    "NaN test": (
        "-ffinite-math-only",
        "static volatile double zero = 0; double x = zero / zero; result = x != x ? 7 : 3;",
    ),
    "contraction": (
        "-mfma",
        (
            "static volatile double side = 1.1; volatile double square = side * side;"
            "volatile double rest = side * side - square; result = rest * 1e18;"
        ),
    ),
    "aliasing": (
        "-fstrict-aliasing",
        (
            "static int cell; static void *volatile one = &cell, *volatile other = &cell;"
            "int *whole = one; float *real = other; *whole = 5; *real = 0; result = *whole;"
        ),
    ),
    "signed overflow": (
        "-fstrict-overflow",
        "static volatile int most = 2147483600; int x = most, y = x + 100; result = y > x ? 7 : 3;",
    ),
    "subnormals": (
        "-funsafe-math-optimizations",
        (
            "static volatile double least = 3e-308, scale = 1e300; volatile double tiny = least / 64;"
            "volatile double scaled = tiny * scale; result = scaled * 1e10;"
        ),
    ),
}
HOMES = ["the function itself", "a static function", "a header's function", "another function"]


@dataclass(frozen=True, order=True)
class Site:
    file: str
    line: int
    function: str


def reached_functions(project: Path, build: str, run: str) -> list[Site]:
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(project, Path(scratch) / "project"))
        variables = os.environ | {"CC": "gcc", "CFLAGS": "-O0 --coverage", "JOBS": "2"}
        for line in (build, run):
            subprocess.run(
                line, shell=True, cwd=copy, env=variables, check=True, capture_output=True
            )
        counts = subprocess.check_output(["gcov", "-jt", *copy.rglob("*.gcda")], cwd=copy)
    return sorted(
        Site(file["file"], function["start_line"], function["name"])
        for line in counts.splitlines()
        for file in json.loads(line)["files"]
        for function in file["functions"]
        if file["file"].endswith(".c") and function["execution_count"] > 0
    )


def plant(project: Path, site: Site, statements: str, home: str) -> str:
    """Returns the name of the function that holds the fault."""
    lines = (project / site.file).read_text().splitlines(keepends=True)
    helper = f"double planted(void) {{ double result; {statements} return result; }}\n"
    before = "#include <stdio.h>\n"
    if home == "a header's function":
        (project / site.file).with_name("planted.h").write_text("static inline " + helper)
        before += '#include "planted.h"\n'
    elif home != "the function itself":
        before += ("static " if home == "a static function" else "") + helper
    use = statements if home == "the function itself" else "result = planted();"
    once = f'{{ static int done; if (!done) {{ double result; done = 1; {use} printf("%g\\n", result); }} }}'
    head, tail = "".join(lines[: site.line - 1]), "".join(lines[site.line - 1 :])
    (project / site.file).write_text(head + before + tail.replace("{", "{ " + once, 1))
    return site.function if home == "the function itself" else "planted"


def explain(project: Path, options: argparse.Namespace) -> tuple[dict[str, Any], int, float, float]:
    """Also returns the program's runs and the seconds up to the blame, and all the seconds."""
    runs, told = project.with_name("runs"), project.with_name("told.json")
    command = [options.flagrace, "explain", "--build", options.build]
    command += ["--run", f"echo >>{runs}; {options.run}", "--flags", RIGHT_FLAGS]
    command += ["--variant", WRONG_FLAGS, "--budget", "1s", "--json", str(told)]
    command += ["--cache", str(project.with_name("cache"))]
    start = time.monotonic()
    count, blame_seconds = 0, 0.0
    with subprocess.Popen(
        command, cwd=project, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        for line in process.stderr or []:
            if line.startswith("checked ") and count == 0:
                count, blame_seconds = len(runs.read_text()), time.monotonic() - start
    found = json.loads(told.read_text()) if process.returncode == 0 else {}
    return found, count, blame_seconds, time.monotonic() - start


def score(found: dict[str, Any], kind: str, site: Site, function: str) -> str:
    flags, files, functions = (found.get(key, []) for key in ("flags", "files", "functions"))
    other_flags = {flag for flag, _ in FAULTS.values()} - {FAULTS[kind][0]}
    # Subnormals are flushed by code that the link adds.
    is_link = kind == "subnormals"
    if (
        other_flags & set(flags)
        or set(files) - {site.file, str(Path(site.file).with_name("planted.h"))}
        or set(functions) - {function}
        or (found.get("link_time", False) and not is_link)
    ):
        return "WRONG"
    has_place = site.file in files and functions and found.get("link_time", False) == is_link
    return "right" if FAULTS[kind][0] in flags and has_place else "incomplete"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("--build", required=True, help="must compile and link with $CFLAGS")
    parser.add_argument("--run", required=True)
    parser.add_argument("--faults", type=int, default=40)
    parser.add_argument("--kind", choices=FAULTS, help="pass over the faults of other kinds")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--flagrace", default="flagrace")
    options = parser.parse_args()

    sites = reached_functions(options.project, options.build, options.run)
    print(f"{len(sites)} functions are reached, in {len({site.file for site in sites})} files")
    lot = random.Random(options.seed)
    results = []
    for number in range(options.faults):
        kind, site, home = list(FAULTS)[number % len(FAULTS)], lot.choice(sites), lot.choice(HOMES)
        if options.kind not in (None, kind):
            continue
        with tempfile.TemporaryDirectory() as scratch:
            project = Path(shutil.copytree(options.project, Path(scratch) / "project"))
            function = plant(project, site, FAULTS[kind][1], home)
            found, runs, blame_seconds, seconds = explain(project, options)
        verdict = score(found, kind, site, function)
        results.append((verdict, runs, blame_seconds, seconds))
        said = " ".join(w for key in ("flags", "files", "functions") for w in found.get(key, []))
        print(
            f"{verdict}: {kind} in {home} at {site.file} {site.function}; "
            f"{runs} runs, {blame_seconds:.0f} s, {seconds:.0f} s with the repair; said {said}",
            flush=True,
        )
    verdicts, *figures = zip(*results, strict=True)
    print({verdict: verdicts.count(verdict) for verdict in set(verdicts)})
    for name, values in zip(("runs", "seconds", "with the repair"), figures, strict=True):
        print(f"{name}: median {statistics.median(values):.0f}, most {max(values):.0f}")


if __name__ == "__main__":
    main()
