#!/usr/bin/env bash
# The programs that read images and PDFs, and those that make WebP files for the tests.
# With --fonts, also the typefaces of the screenshot benchmark.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../lib.sh"

apt_install tesseract-ocr poppler-utils fonts-dejavu-core webp
if [[ ${1:-} == --fonts ]]; then
  apt_install fonts-liberation2 fonts-jetbrains-mono fonts-firacode fonts-hack fonts-inter fonts-roboto-unhinted
fi
