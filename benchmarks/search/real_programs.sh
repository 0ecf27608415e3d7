#!/usr/bin/env bash
# Writes a matrix file for lz4, Lua and zstd, each with a run line on other input than the search's.
#   real_programs.sh CHECKOUTS FOLDER
# CHECKOUTS holds the clean source trees lz4, lua and zstd.
set -euo pipefail
checkouts=$(realpath "$1")
mkdir -p "$2"
cd "$2"
tar cf searched.tar --exclude-vcs -C "$checkouts" zstd
tar cf held-out.tar --exclude-vcs -C "$checkouts" lz4 lua

# NAME, its own flags, its build line, the line to search with, and the held-out line.
write_program() {
  cat >"$1.toml" <<EOF
flags = ["$2"]

[command]
source       = '$checkouts/$1'
build        = '''$3'''
run          = '''$4'''
check_stdout = true
EOF
  echo "$5" >"$1.held-out"
}

write_compressor() {
  local run="programs/$1 -9 $2 -c \"\$MATRIX_DIR\""
  write_program "$1" -O3 "make -j\$JOBS -C programs $3 CFLAGS=\"\$CFLAGS\"" \
    "$run/searched.tar" "$run/held-out.tar"
}

# Lua's own tests assert their results, and print times and addresses.
lua_tests() {
  echo "cd testes; ../lua -e '_port, _soft = true, true math.randomseed(1)" \
    "for name in (\"$*\"):gmatch(\"%a+\") do dofile(name .. \".lua\") end' >/dev/null; echo passed"
}

write_compressor lz4 -T1 lz4
write_compressor zstd --single-thread "zstd ZSTD_LEGACY_SUPPORT=0"
write_program lua -O2 "make -j\$JOBS lua CC=\"\$CC\" AR=\"\$AR rc\" RANLIB=\"\$RANLIB\" \
CFLAGS=\"\$CFLAGS -DLUA_USE_LINUX\" MYLDFLAGS=\"\$CFLAGS \$LDFLAGS\"" \
  "$(lua_tests calls constructs nextvar sort)" "$(lua_tests coroutine locals math pm strings)"
