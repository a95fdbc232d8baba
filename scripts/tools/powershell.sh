#!/usr/bin/env bash
# Installs PowerShell 7 for test/powershell.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../lib.sh"

version=7.6.6
conda_install "powershell=$version" pwsh
# conda-forge's bin/pwsh looks for the real program beside its own path, which a link hides.
ln -sf "$tools/conda/powershell-$version/powershell/pwsh" "$tools/bin/pwsh"
