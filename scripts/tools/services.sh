#!/usr/bin/env bash
# The servers and clients with which the safe channels are tested, and the linter for the CI examples.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../lib.sh"

status=0
apt_install postgresql mariadb-server mariadb-client redis-server || status=1
conda_install actionlint=1.7.12 actionlint || go_install actionlint github.com/rhysd/actionlint/cmd/actionlint@v1.7.12 || status=1
exit "$status"
