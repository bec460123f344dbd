#!/usr/bin/env bash
# install.sh FOLDER: installs vLLM for CPU, the official clients and a small model. What is already there is kept.
set -euo pipefail
folder=$1
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$folder"

if ! cmp -s "$here/requirements.txt" "$folder/installed.txt"; then
  python3 -m venv "$folder/venv"
  "$folder/venv/bin/pip" install --quiet uv==0.13.15
  # The wheel asks for a "+cpu" build of torch that PyPI does not carry. The ordinary build runs on CPU too.
  echo 'torch==2.13.0' > "$folder/overrides.txt"
  "$folder/venv/bin/uv" pip install --quiet --python "$folder/venv/bin/python" \
    --overrides "$folder/overrides.txt" --requirements "$here/requirements.txt"
  # vLLM's command line looks up its version under the distribution name "vllm".
  packages=$("$folder/venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
  mkdir -p "$packages/vllm-0.32.0+cpu.dist-info"
  printf 'Metadata-Version: 2.1\nName: vllm\nVersion: 0.32.0+cpu\n' > "$packages/vllm-0.32.0+cpu.dist-info/METADATA"
  cp "$here/requirements.txt" "$folder/installed.txt"
fi

if [ ! -d "$folder/model" ]; then
  HF_HUB_DISABLE_TELEMETRY=1 "$folder/venv/bin/hf" download --quiet --local-dir "$folder/model.partial" \
    HuggingFaceTB/SmolLM2-135M-Instruct config.json generation_config.json model.safetensors \
    tokenizer.json tokenizer_config.json > /dev/null
  mv "$folder/model.partial" "$folder/model"
fi
