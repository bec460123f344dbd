#!/usr/bin/env bash
# install.sh FOLDER: installs vLLM for CPU, SGLang, NIXL, llama.cpp, the official clients and a small model. What is already there is kept.
set -euo pipefail
folder=$1
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$folder"

if ! cmp -s "$here/requirements.txt" "$folder/installed.txt"; then
  python3 -m venv "$folder/venv"
  "$folder/venv/bin/pip" install --quiet uv==0.13.15
  "$folder/venv/bin/uv" pip install --quiet --python "$folder/venv/bin/python" \
    --no-deps --requirements "$here/requirements.txt"
  # vLLM's command line looks up its version under the distribution name "vllm".
  packages=$("$folder/venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
  mkdir -p "$packages/vllm-0.32.0+cpu.dist-info"
  printf 'Metadata-Version: 2.1\nName: vllm\nVersion: 0.32.0+cpu\n' > "$packages/vllm-0.32.0+cpu.dist-info/METADATA"
  cp "$here/requirements.txt" "$folder/installed.txt"
fi

for part in sglang nixl; do
  if ! cmp -s "$here/$part-requirements.txt" "$folder/$part/installed.txt"; then
    "$folder/venv/bin/uv" pip install --quiet --python "$folder/venv/bin/python" --target "$folder/$part" \
      --no-deps --requirements "$here/$part-requirements.txt"
    cp "$here/$part-requirements.txt" "$folder/$part/installed.txt"
  fi
done

if [ ! -d "$folder/model" ]; then
  # One file for each call: given several, the client lists the repository, which a mirror may refuse.
  for file in config.json generation_config.json model.safetensors tokenizer.json tokenizer_config.json; do
    HF_HUB_DISABLE_TELEMETRY=1 HF_HUB_DISABLE_UPDATE_CHECK=1 "$folder/venv/bin/hf" download --quiet \
      --local-dir "$folder/model.partial" --revision 12fd25f77366fa6b3b4b768ec3050bf629380bac \
      HuggingFaceTB/SmolLM2-135M-Instruct "$file" > /dev/null
  done
  mv "$folder/model.partial" "$folder/model"
fi

if [ ! -x "$folder/llama.cpp/bin/llama-server" ] && command -v micromamba > /dev/null; then
  micromamba create --quiet --yes --prefix "$folder/llama.cpp" --channel conda-forge 'llama.cpp=9222=cpu*'
fi
