#!/usr/bin/env python3
"""Kills flagrace at random moments, and counts lost samples and processes that are left.

Each kind of command is killed and resumed over and over, and starts afresh when it has ended.
"""

import argparse
import os
import random
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

BENCHMARK = """
#include <benchmark/benchmark.h>
const int daemon_started = std::system("setsid sleep 600 >/dev/null 2>&1 &");
void work(benchmark::State& state) { for (auto _ : state) state.SetIterationTime(1e-3); }
BENCHMARK(work)->UseManualTime();
"""
# Under -ffast-math it loses the compensation, which gives `explain` a fault to find.
PROGRAM = """
#include <stdio.h>
int main(void) {
  float sum = 0, lost = 0;
  for (int i = 1; i < 20000000; ++i) {
    float term = 1.0f / i - lost, next = sum + term;
    lost = (next - sum) - term, sum = next;
  }
  printf("%.2f\\n", sum);
}
"""
TWINS = ["--flags", "-O1", "--flags", "-O1 -g", "--margin", "0%", "--budget", "15s"]
COMMANDS = {
    "source": ["run", "bench.cpp", *TWINS],
    "paused": [
        "run",
        "--build",
        "$CC $CFLAGS main.c -o $BUILD_DIR/a",
        "--run",
        "$BUILD_DIR/a",
        *TWINS,
    ],
    "search": ["search", "main.c", "--budget", "15s"],
    "explain": [
        "explain",
        "main.c",
        "--flags",
        "-O2",
        "--flags",
        "-O2 -ffast-math",
        "--variant",
        "*fast*",
        "--budget",
        "1s",
    ],
}


def marked_processes(mark: bytes) -> list[int]:
    found = []
    for environment in Path("/proc").glob("[0-9]*/environ"):
        try:
            if mark in environment.read_bytes():
                found.append(int(environment.parent.name))
        except OSError:
            pass
    return found


def whole_lines(folder: Path) -> dict[Path, bytes]:
    texts = {file: file.read_bytes() for file in folder.rglob("samples.jsonl")}
    return {file: text[: text.rfind(b"\n") + 1] for file, text in texts.items()}


def kill_repeatedly(flagrace: Path, kind: str, kills: int, work: Path, lot: random.Random) -> int:
    """Returns how many faults were found."""
    out = work / "flagrace-runs" / kind
    environment = {**os.environ, "KILLED_IN": str(work), "XDG_CACHE_HOME": str(work / ".cache")}
    mark = f"KILLED_IN={work}".encode()
    done = ended = lost = left = unread = 0
    while done < kills:
        # An explanation is not resumed.
        if kind == "explain":
            shutil.rmtree(out, ignore_errors=True)
        resume = ["--resume"] if (out / "run.json").exists() else []
        running = subprocess.Popen(
            [flagrace, *COMMANDS[kind], "--out", out, *resume],
            cwd=work,
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        before = whole_lines(out)
        try:
            _, complaint = running.communicate(timeout=lot.uniform(0.05, 4))
            if running.returncode != 0:
                raise SystemExit(f"{kind} did not go on:\n{complaint.decode()}")
            ended += 1
            shutil.rmtree(out)
            continue
        except subprocess.TimeoutExpired:
            before |= whole_lines(out)
            running.send_signal(lot.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM]))
            running.wait()
        done += 1
        give_up = time.monotonic() + 3
        while (survivors := marked_processes(mark)) and time.monotonic() < give_up:
            time.sleep(0.02)
        left += len(survivors)
        for process in survivors:
            os.kill(process, signal.SIGKILL)
        after = whole_lines(out)
        lost += sum(not after.get(file, b"").startswith(text) for file, text in before.items())
        for file in after:
            read = subprocess.run(
                [flagrace, "collate", file.parent], capture_output=True, check=False
            )
            unread += read.returncode != 0
    print(
        f"{kind}: {done} kills and {ended} whole runs; {lost} files lost samples, "
        f"{unread} could not be read, and {left} processes were left",
        flush=True,
    )
    return lost + unread + left


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(COMMANDS), help=" ".join(COMMANDS))
    parser.add_argument("--kills", type=int, default=75, help="of each kind")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--flagrace", type=Path, default=ROOT / "build/release/bin/flagrace")
    options = parser.parse_args()
    lot = random.Random(options.seed)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        (work / "bench.cpp").write_text(BENCHMARK)
        (work / "main.c").write_text(PROGRAM)
        faults = sum(
            kill_repeatedly(options.flagrace, kind, options.kills, work, lot)
            for kind in options.kinds
        )
    raise SystemExit(faults > 0)


if __name__ == "__main__":
    main()
