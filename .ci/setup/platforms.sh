#!/usr/bin/env bash
# Installs PowerShell, and makes the Wine prefix in which the Windows build runs.
set -euo pipefail
dir=${DESKRIG_TEST_TOOLS:-$HOME/.cache/deskrig-test}/platforms
mkdir -p "$dir"

[ -x "$dir/pwsh/bin/pwsh" ] ||
  micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$dir/pwsh" powershell=7.6.6

# Go's runtime needs ProcessPrng, which Wine 8 has only under its older name.
library=$dir/wine/drive_c/windows/system32/bcryptprimitives.dll
[ -e "$library" ] && exit
export WINEPREFIX=$dir/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
make_prefix() { env -u DISPLAY wineboot --init && env -u DISPLAY wine winecfg -v win10 && wineserver --wait; }
make_prefix || make_prefix # Wine's first start fails now and then on a busy machine
printf 'LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$dir/forward.def"
x86_64-w64-mingw32-ld --shared --entry 0 -o "$library" "$dir/forward.def"
