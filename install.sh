#!/usr/bin/env bash
# Builds Pentect and installs it. Needs Go, and git for a URL.
set -euo pipefail

usage() {
  cat <<'END'
Usage: install.sh [--from SOURCE] [--prefix DIR]

  --from SOURCE  a git URL or a checkout (default: the checkout that this script is in)
  --prefix DIR   install as DIR/bin/pentect (default: ~/.local)
END
}

fail() {
  echo "install.sh: $*" >&2
  exit 1
}

from=
prefix=
while (($#)); do
  case $1 in
    --from=* | --prefix=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;;
    --from) from=${2:?--from needs a git URL or a folder} && shift 2 ;;
    --prefix) prefix=${2:?--prefix needs a folder} && shift 2 ;;
    -h | --help) usage && exit ;;
    *) usage >&2 && exit 2 ;;
  esac
done
prefix=${prefix:-$HOME/.local}
from=${from:-$(dirname "${BASH_SOURCE[0]:-.}")}

command -v go >/dev/null || fail "Go is not on PATH; Pentect needs Go 1.26 or later"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

if [[ ! -d $from/cmd/pentect ]]; then
  git clone --quiet -- "$from" "$work/source" || fail "$from is neither a checkout of Pentect nor a git URL; name one with --from"
  from=$work/source
fi
CGO_ENABLED=0 go -C "$from" build -trimpath -o "$work/pentect" ./cmd/pentect

# A rename leaves a running broker its old file.
mkdir -p "$prefix/bin"
install -m 755 "$work/pentect" "$prefix/bin/.pentect.new"
mv -f "$prefix/bin/.pentect.new" "$prefix/bin/pentect"

echo "installed $prefix/bin/pentect"
[[ :$PATH: == *":$prefix/bin:"* ]] || echo "add $prefix/bin to your PATH"
