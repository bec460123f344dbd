#!/usr/bin/env bash
# build-release.sh FOLDER: builds the last release from this repository's history, and prints the path of its jar.
# A jar that is already in FOLDER is kept. It exits with 3 if the history lacks the release.
set -euo pipefail
release=e84e4bb2b9c675f8c477ef62ca2ad8be9d7483f4
root=$(cd "$(dirname "$0")/.." && pwd)

if ! git -C "$root" cat-file -e "$release^{commit}" 2> /dev/null; then
  echo "The last release, commit $release, is not in this checkout's history." >&2
  exit 3
fi

mkdir -p "$1/releases"
jar=$(cd "$1/releases" && pwd)/$release.jar
if [ ! -f "$jar" ]; then
  work=$(mktemp -d "$1/partial.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  git -C "$root" archive "$release" | tar -x -C "$work"
  # The build is too short to repay the optimising compiler.
  (cd "$work" && MAVEN_OPTS="-XX:TieredStopAtLevel=1 ${MAVEN_OPTS:-}" \
    mvn --quiet --batch-mode -Dquick -DskipTests --projects extproc-server --also-make package >&2)
  mv "$work/extproc-server/target/warmpath.jar" "$jar"
fi
echo "$jar"
