"""Builds, checks and times the program of a matrix file by hand, without flagrace."""

import itertools
import math
import os
import re
import shlex
import shutil
import statistics
import subprocess
import time
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Variables = dict[str, str]


class BuildFault(Exception):
    """A build failed, or its program did."""


def shell(line: str, folder: Path, variables: Variables, seconds: float = 600) -> bytes:
    result = subprocess.run(
        ["timeout", "-k", "1", f"{seconds:.1f}", "bash", "-ec", line],
        cwd=folder,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    if result.returncode != 0:
        raise BuildFault(f"{line}: {result.stderr.decode(errors='replace')[-500:]}")
    return result.stdout


def gcc_with(flags: str) -> Variables:
    tools = {"CC": "gcc", "CXX": "g++", "AR": "gcc-ar", "RANLIB": "gcc-ranlib"}
    return tools | {"CFLAGS": flags, "CXXFLAGS": flags, "LDFLAGS": flags}


def exported(folder: Path) -> Variables:
    """What the env.sh of `flagrace choose --export` sets."""
    listing = shell(". ./env.sh; env -0", folder, {}).decode()
    return dict(entry.split("=", 1) for entry in listing.split("\0") if entry)


class Program:
    """A matrix with [source] or [command]. It may have a check_output line and one timer."""

    def __init__(self, file: Path) -> None:
        matrix = tomllib.loads(file.read_text())
        self.file = file.resolve()
        self.name = file.stem
        self.table: dict[str, Any] = matrix.get("source") or matrix["command"]
        self.is_source = "source" in matrix
        arguments = shlex.join(self.table.get("run_args", []))
        self.run_line: str = self.table.get("run", f'exec "$PROGRAM" {arguments}')
        # The matrix's own first flags are what the program is shipped with.
        self.usual_flags: str = matrix.get("flags", ["-O3 -march=native"])[0]
        held_out = file.with_suffix(".held-out")
        self.held_out_line = held_out.read_text().strip() if held_out.exists() else self.run_line

    def build(self, variables: Variables, folder: Path, seconds: float = 600) -> "Build":
        variables = variables | {
            "PROGRAM": str(folder / "program"),
            "MATRIX_DIR": str(self.file.parent),
            "JOBS": str(os.cpu_count()),
        }
        if self.is_source:
            folder.mkdir(exist_ok=True)
            shell(self._source_lines(), folder, variables, seconds)
            return Build(self, self.file.parent, variables)
        shutil.copytree(self.file.parent / self.table.get("source", "."), folder)
        shell(self.table["build"], folder, variables, seconds)
        return Build(self, folder, variables)

    def _source_lines(self) -> str:
        files = [self.file.parent / name for name in self.table["files"]]
        own = [f"-I{self.file.parent / name}" for name in self.table.get("include_dirs", [])]
        own += [f"-D{name}" for name in self.table.get("defines", [])]
        lines = [
            ("$CC $CFLAGS " if file.suffix == ".c" else "$CXX $CXXFLAGS ")
            + shlex.join([*own, "-c", str(file), "-o", f"{file.stem}.o"])
            for file in files
        ]
        linker = "$CC" if all(file.suffix == ".c" for file in files) else "$CXX"
        objects = shlex.join(f"{file.stem}.o" for file in files)
        return "\n".join([*lines, f'{linker} {objects} $LDFLAGS -lm -o "$PROGRAM"'])


@dataclass
class Build:
    program: Program
    folder: Path
    variables: Variables

    def seconds(self, line: str, limit: float = 600) -> float:
        """The program's own timer if the matrix names one, and otherwise the whole run."""
        timers = self.program.table.get("timer", [])
        pinned = f"taskset -pc {max(os.sched_getaffinity(0))} $$ >/dev/null; "
        start = time.perf_counter()
        text = shell(
            pinned + ("" if timers else "exec >/dev/null; ") + line,
            self.folder,
            self.variables,
            limit,
        )
        if not timers:
            return time.perf_counter() - start
        found = re.search(timers[0]["regex"], text.decode(), re.MULTILINE)
        if found is None:
            raise BuildFault("it printed no time")
        return float(found[1])

    def output(self, line: str) -> bytes:
        return shell(self.program.table.get("check_output", line), self.folder, self.variables)

    def agrees_with(self, expected: bytes, line: str) -> bool:
        tolerance = self.program.table.get("absolute_tolerance", 0)
        for ours, theirs in itertools.zip_longest(self.output(line).split(), expected.split()):
            try:
                if ours != theirs and not abs(float(ours) - float(theirs)) <= tolerance:
                    return False
            except (TypeError, ValueError):
                return False
        return True


@dataclass
class Speedup:
    """The median of the paired ratios, with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f}-{self.high:.3f})"


def speedups(builds: list[Build], line: str, seconds: float) -> list[Speedup]:
    """Of each build over the first. They run in turn, at least 15 times each."""
    times: list[list[float]] = [[] for _ in builds]
    end = time.monotonic() + seconds
    order = list(range(len(builds)))
    while len(times[0]) < 15 or time.monotonic() < end:
        order.reverse()
        for at in order:
            times[at].append(builds[at].seconds(line))
    count = len(times[0])
    rank = max(math.floor(count / 2 - 0.98 * math.sqrt(count)) - 1, 0)
    found = []
    for own in times[1:]:
        ratios = sorted(first / each for first, each in zip(times[0], own, strict=True))
        found.append(Speedup(statistics.median(ratios), ratios[rank], ratios[-1 - rank]))
    return found
