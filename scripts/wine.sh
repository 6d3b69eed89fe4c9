#!/usr/bin/env bash
# Quire's Windows side, tried on Linux x86-64. Needs wine, micromamba, binutils and uv.
#   scripts/wine.sh install        installs the checkout with `uv tool install`, as a user does
#   scripts/wine.sh COMMAND ...    runs python, pytest, quire or quire-mcp from that environment
set -euo pipefail

home=${WINE_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/quire-wine}
export WINEPREFIX=$home/prefix WINEDEBUG=${WINEDEBUG:--all}
export WINEDLLOVERRIDES=winedbg.exe=d # After a crash it would wait for a click.
export WINEPATH="Z:$home/python/Library/bin" UV_TOOL_DIR='C:\tools' UV_TOOL_BIN_DIR='C:\bin'

run() { { wine "$@" 2>&1 >&3 | cat >&2; } 3>&1 | cat; }

prepare() {
  mkdir -p "$home"
  # From 3.12, Python's `platform` module makes a call that Wine 8 lacks.
  CONDA_OVERRIDE_WIN=10 micromamba create --yes --quiet --prefix "$home/python" \
    --platform win-64 --channel conda-forge python=3.11
  "${UV:-uv}" pip install --quiet --python-platform windows --target "$home/uv" uv
  wine winecfg -v win10

  # Rust programs take random bytes from a library that Wine 8 lacks. An older one has the function.
  local library=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
  if [ ! -e "$library" ]; then
    printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$home/random.def"
    ld -m i386pep --shared --entry 0 -o "$library" "$home/random.def"
  fi
  # OCR needs functions that Wine's C runtime lacks. Microsoft's came with Python.
  wine reg add 'HKCU\Software\Wine\AppDefaults\python.exe\DllOverrides' \
    /v ucrtbase /d native,builtin /f
  touch "$home/prepared"
}

if [ "$1" = install ]; then
  [ -e "$home/prepared" ] || prepare
  run "$home/uv/bin/uv.exe" tool install --quiet --compile-bytecode \
    --python "Z:$home/python/python.exe" --reinstall-package quire-mcp \
    --with pytest,hypothesis,jsonschema,trustme .
else
  run "$WINEPREFIX/drive_c/tools/quire-mcp/Scripts/$1.exe" "${@:2}"
fi
