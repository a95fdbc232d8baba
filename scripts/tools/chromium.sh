#!/usr/bin/env bash
# The browser that fills in the entry page, and the dotenv readers that check what it writes.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../lib.sh"

node_dotenv=18.0.10

install_node_dotenv() {
  local prefix=$tools/npm/dotenv-$node_dotenv
  command -v npm >/dev/null || cannot_install "dotenv@$node_dotenv" "there is no npm" || return
  [[ -d $prefix/node_modules/dotenv ]] ||
    npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$prefix" "dotenv@$node_dotenv" || return
  ln -sfn "$prefix/node_modules/dotenv" "$tools/node-dotenv"
}

status=0
apt_install chromium python3-dotenv || status=1
install_node_dotenv || status=1
conda_install docker-compose=5.5.1 docker-compose || status=1
exit "$status"
