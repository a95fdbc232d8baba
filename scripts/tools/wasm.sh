#!/usr/bin/env bash
# The compilers for the example plugin and for the misbehaving ones in the tests.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../lib.sh"

apt_install clang lld wabt
