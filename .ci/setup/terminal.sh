#!/usr/bin/env bash
# Installs the MCP Inspector, whose CLI drives a session in the tests, and conda and
# starship for their rc files.
set -euo pipefail
dir=${DESKRIG_TEST_TOOLS:-$HOME/.cache/deskrig-test}/terminal
pin=@modelcontextprotocol/inspector@2.12.0

conda=${dir%/*}/shells/conda
[ -x "$conda/bin/starship" ] ||
  micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$conda" conda=26.7.3 starship=1.24.2

[ "$(cat "$dir/pins" 2>/dev/null)" = "$pin" ] && exit
mkdir -p "$dir"
npm install --prefix "$dir" --ignore-scripts --no-audit --no-fund "$pin"
echo "$pin" >"$dir/pins"
