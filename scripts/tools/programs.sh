#!/usr/bin/env bash
# The programs against which the rows of the program table are tested. The tests point them at loopback servers.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../lib.sh"

status=0
apt_install gawk gh gnupg httpie jq make mawk openssl parallel perl php-cli python3-pip ripgrep ruby sshpass twine \
  unzip wget yq zip || status=1
conda_install awscli=2.36.47 aws || status=1
conda_install docker-cli=29.5.2 docker || status=1
conda_install kubernetes-client=1.34.3 kubectl || status=1
[[ -z ${TEST_THOROUGH-} ]] || conda_install kubernetes-helm=4.2.0 helm || status=1
[[ -z ${TEST_THOROUGH-} ]] || conda_install terraform=1.15.5 terraform || status=1
conda_install vault=2.0.1 vault || status=1
exit "$status"
