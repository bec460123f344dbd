#!/usr/bin/env bash
# pin-requirements.sh [UV_FLAG...]: rewrites each requirements.txt from the .in file beside it. It needs uv.
# Versions that are pinned already stay, unless --upgrade is given.
set -euo pipefail
cd "$(dirname "$0")/.."

# pin FILE_WITHOUT_SUFFIX [UV_FLAG...]
pin() {
  # Markers make one file serve every platform, and every Python that transformers supports.
  uv pip compile --quiet --universal --python-version 3.11 --no-annotate \
    --custom-compile-command scripts/pin-requirements.sh --output-file "$1.txt" "$1.in" "${@:2}"
}

pin scripts/test-requirements "$@"
pin scripts/lint-requirements --constraints scripts/test-requirements.txt "$@"
pin e2e/real-engines/requirements --overrides e2e/real-engines/overrides.txt "$@"
