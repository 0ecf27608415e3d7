#!/usr/bin/env bash
# Writes a matrix file for each kernel of a PolyBench/C 4.2 checkout, at its medium size.
#   polybench.sh CHECKOUT FOLDER
set -euo pipefail
suite=$(realpath "$1")
mkdir -p "$2"
while read -r kernel; do
  cat >"$2/$(basename "$kernel" .c).toml" <<EOF
[source]
files        = ['$suite/${kernel#./}', '$suite/utilities/polybench.c']
include_dirs = ['$suite/utilities']
defines      = ["MEDIUM_DATASET", "POLYBENCH_TIME"]
# The timed program itself prints its arrays, to two decimals, if it has no name and 42 arguments.
check_output = '''bash -c 'exec -a "" "\$PROGRAM" \$(seq 42)' 2>&1 >/dev/null'''
absolute_tolerance = 0.011

[[source.timer]]
name  = "kernel"
regex = '^([0-9.]+)\$'
unit  = "s"
EOF
done <"$suite/utilities/benchmark_list"
