#!/usr/bin/env bash
# Installs Pentect for one user. Needs no root.
set -euo pipefail

usage() {
  cat <<'END'
Usage: install.sh [--from SOURCE] [--prefix DIR] [--uninstall]

  --from SOURCE  a checkout or a git URL, which Go builds, or a release's .tar.gz with its
                 SHA256SUMS beside it (default: the checkout that this script is in)
  --prefix DIR   install as DIR/bin/pentect (default: ~/.local)
  --uninstall    remove that file; your config and state stay
END
}

fail() {
  echo "install.sh: $*" >&2
  exit 1
}

sha256() { if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d' ' -f1; }

unpack() {
  local name sums
  name=$(basename "$1") sums=$(dirname "$1")/SHA256SUMS
  [[ -f $1 && -f $sums ]] || fail "need both $1 and the SHA256SUMS beside it"
  grep -qF "$(sha256 <"$1")  $name" "$sums" || fail "$name does not match SHA256SUMS; download both again"
  tar -xzf "$1" -C "$work" --strip-components=1
  "$work/pentect" version >/dev/null 2>&1 || fail "$name is not for this platform ($(uname -sm))"
}

build() {
  local source=$1
  command -v go >/dev/null || fail "Go is not on PATH; building Pentect needs Go 1.26 or later"
  if [[ ! -d $source/cmd/pentect ]]; then
    git clone --quiet -- "$source" "$work/source" || fail "$source is neither a checkout of Pentect nor a git URL; name one with --from"
    source=$work/source
  fi
  CGO_ENABLED=0 go -C "$source" build -trimpath -o "$work/pentect" ./cmd/pentect
}

from='' prefix='' uninstall=''
while (($#)); do
  case $1 in
    --from=* | --prefix=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;;
    --from) from=${2:?--from needs a source} && shift 2 ;;
    --prefix) prefix=${2:?--prefix needs a folder} && shift 2 ;;
    --uninstall) uninstall=1 && shift ;;
    -h | --help) usage && exit ;;
    *) usage >&2 && exit 2 ;;
  esac
done
bin=${prefix:-$HOME/.local}/bin
from=${from:-$(dirname "${BASH_SOURCE[0]:-.}")}

if [[ $uninstall ]]; then
  [[ -e $bin/pentect ]] || fail "there is no $bin/pentect; name the right --prefix"
  rm "$bin/pentect"
  echo "removed $bin/pentect"
  exit
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
if [[ $from == *.tar.gz ]]; then unpack "$from"; else build "$from"; fi

# A rename leaves a running broker its old file.
mkdir -p "$bin"
install -m 755 "$work/pentect" "$bin/.pentect.new"
mv -f "$bin/.pentect.new" "$bin/pentect"

echo "installed $bin/pentect"
[[ :$PATH: == *":$bin:"* ]] || echo "add $bin to your PATH"
