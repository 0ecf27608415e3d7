#pragma once

// Included before a user's Google Benchmark source, so that two of its calls reach
// benchmark_harness.cpp and the source needs no change. All else is Google Benchmark's own.

#define RunSpecifiedBenchmarks flagrace_run
// Addresses are meant to vary from process to process, as they will for the shipped program.
#define MaybeReenterWithoutASLR flagrace_stay
