#!/usr/bin/env bash
# run.sh INSTALL_FOLDER JAR OUTPUT_FOLDER: the real-engines profile. See docs/contribute/real-engines.md.
set -euo pipefail
folder=$1
jar=$2
output=$3
here=$(cd "$(dirname "$0")" && pwd)

"$here/install.sh" "$folder"
# Checked here, because only this environment has the clients' types.
"$folder/venv/bin/mypy" --strict --cache-dir "$folder/mypy-cache" "$here"
mkdir -p "$output"
find "$output" -name '*.log' -delete

# The engines bind their event sockets on every interface, so they get a network with only a loopback.
# The process namespace ends whatever is left when a script does.
isolated() {
  unshare --map-root-user --net --pid --mount-proc --fork --kill-child \
    sh -c 'ip link set lo up && exec "$@"' sh "$folder/venv/bin/python" "$@"
}

isolated "$here/verify.py" "$jar" "$folder/model" "$output"
isolated "$here/verify_caches.py" "$jar" "$folder" "$output/servers"
isolated "$here/verify_handover.py" "$jar" "$folder" "$output/handover"
if [ -x "$folder/llama.cpp/bin/llama-server" ]; then
  isolated "$here/verify_llama_cpp.py" "$jar" "$folder/llama.cpp/bin/llama-server" "$output"
else
  echo "Skipped llama.cpp, which is installed with micromamba."
fi
