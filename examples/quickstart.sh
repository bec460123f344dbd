#!/usr/bin/env bash
# Builds Warmpath and runs its demo, which obtains Envoy if there is none. Arguments go to the demo: try --stay.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
java=${JAVA_HOME:+$JAVA_HOME/bin/}java

for program in "$java" mvn; do
  if ! command -v "$program" > /dev/null; then
    echo "$program was not found. The quickstart needs a JDK (17 or later), Maven, and Python 3 with pip." >&2
    exit 1
  fi
done

echo "Building Warmpath. The first time, Maven also downloads its dependencies."
(cd "$root" && mvn --quiet --batch-mode -Dquick -DskipTests --projects extproc-server --also-make package)
echo
exec "$java" -jar "$root/extproc-server/target/warmpath.jar" demo "$@"
