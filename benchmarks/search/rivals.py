"""Random search and OpenTuner, over the flags that flagrace tries with GCC."""

import contextlib
import itertools
import os
import random
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from programs import Build, BuildFault, Program, gcc_with, shell

# Each option's choices, of which the first is to leave it out.
Options = list[list[str]]
START = ["-O3", "-march=native"]


def gcc_options(space: Path, scratch: Path) -> Options:
    def is_known(flags: str) -> bool:
        with contextlib.suppress(BuildFault):
            shell(f"gcc -Werror {flags} empty.c", scratch, {})
            return True
        return flags == "pgo"

    (scratch / "empty.c").write_text("int main(void) { return 0; }\n")
    options = [["-O2", "-O3", "-Os"], ["", "-march=x86-64-v2", "-march=x86-64-v3", "-march=native"]]
    for name in ("common", "gcc"):
        for group in tomllib.loads((space / f"{name}.toml").read_text())["group"]:
            for entry in [] if group.get("unsafe_math") else group["options"]:
                choices = [entry] if isinstance(entry, str) else entry
                options.append(["", *filter(is_known, choices)])
    return [choices for choices in options if len(choices) > 1]


class Trials:
    """Builds on every core, and then times. Checks the output of each new best."""

    def __init__(self, program: Program, seconds: float, scratch: Path) -> None:
        self.program = program
        self.scratch = scratch
        self.end = time.monotonic() + seconds
        self.limit = seconds / 10
        self.numbers = itertools.count()
        self.expected = program.build(gcc_with("-O2"), scratch / "plain").output(program.run_line)
        self.best_seconds = float("inf")
        self.best: Build | None = None
        self.count = 0

    def build(self, choices: list[str]) -> Build | None:
        folder = self.scratch / str(next(self.numbers))
        flags = " ".join(each for each in choices if each != "pgo")
        with contextlib.suppress(BuildFault):
            if "pgo" in choices:
                counting = gcc_with(flags + " -fprofile-generate")
                trained = self.program.build(counting, folder, self.limit)
                trained.seconds(self.program.run_line, self.limit)
                flags += " -fprofile-use"
            return self.program.build(gcc_with(flags), folder, self.limit)
        return None

    def seconds(self, build: Build | None) -> float:
        """The least of three runs, or of one if that is far behind."""
        self.count += 1
        line = self.program.run_line
        with contextlib.suppress(BuildFault):
            if build is not None:
                least = build.seconds(line, self.limit)
                if least < 1.5 * self.best_seconds:
                    least = min(least, build.seconds(line), build.seconds(line))
                if least >= self.best_seconds:
                    return least
                if build.agrees_with(self.expected, line):
                    self.best, self.best_seconds = build, least
                    return least
        return float("inf")


def random_search(trials: Trials, options: Options, seed: int) -> None:
    """Most flags harm, so a candidate keeps the start, and sets from 2% to half of the others."""
    draw = random.Random(seed)

    def candidate() -> list[str]:
        share = 0.02 * 25 ** draw.random()
        plain = START + [""] * (len(options) - len(START))
        return [
            draw.choice([each for each in choices if each != usual])
            if draw.random() < share
            else usual
            for choices, usual in zip(options, plain, strict=True)
        ]

    trials.seconds(trials.build(START))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        while time.monotonic() < trials.end:
            batch = [candidate() for _ in range(2 * (os.cpu_count() or 1))]
            for build in list(pool.map(trials.build, batch)):
                trials.seconds(build)


def open_tuner(trials: Trials, options: Options, seed: int) -> None:
    """With its default ensemble of techniques, and the start as a seed."""
    import opentuner
    from opentuner.search.manipulator import ConfigurationManipulator, EnumParameter
    from opentuner.tuningrunmain import TuningRunMain

    class Interface(opentuner.MeasurementInterface):  # type: ignore[misc]
        def seed_configurations(self) -> list[dict[str, str]]:
            return [{str(at): (START + [""] * len(options))[at] for at in range(len(options))}]

        def compile(self, config_data: dict[str, str], result_id: int) -> Build | None:
            return trials.build([config_data[str(at)] for at in range(len(options))])

        def run_precompiled(self, *arguments: Any) -> Any:
            return opentuner.Result(time=trials.seconds(arguments[3]))

    random.seed(seed)
    manipulator = ConfigurationManipulator()
    for at, choices in enumerate(options):
        manipulator.add_parameter(EnumParameter(str(at), choices))
    arguments = opentuner.default_argparser().parse_args(
        [
            "--quiet",
            "--no-dups",
            "--parallel-compile",
            f"--parallelism={os.cpu_count()}",
            f"--stop-after={trials.end - time.monotonic()}",
            "--database=sqlite://",
        ]
    )
    with contextlib.chdir(trials.scratch):
        interface = Interface(arguments, manipulator=manipulator)
        interface.parallel_compile = True
        TuningRunMain(interface, arguments).main()
