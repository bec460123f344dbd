"""record_formats.py TOKENIZERS OUTPUT_FOLDER [FIRST_SEED]: records vLLM's tokens for the models whose prompts it writes in code.

vLLM's render server runs its request handlers with no weights. Requests that it refuses are left out, and recordings
that exist are kept.
"""

import gzip
import json
import shutil
import sys
import tempfile
from collections import Counter
from datetime import date
from pathlib import Path
from urllib.error import HTTPError

import stack
from random_requests import Conversation, Json

ADDRESS = "127.0.0.1:8200"
CONVERSATIONS = 40
SIZES = {"hidden_size": 256, "num_attention_heads": 4, "num_hidden_layers": 2, "max_position_embeddings": 32768}
SPECIAL_TOKENS = """
    <unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_RESULTS] [/TOOL_RESULTS] [TOOL_CALLS] [IMG] <pad>
    [IMG_BREAK] [IMG_END] [PREFIX] [MIDDLE] [SUFFIX] [SYSTEM_PROMPT] [/SYSTEM_PROMPT] [TOOL_CONTENT] [ARGS] [CALL_ID]
""".split()


def model(tokenizer: str, model_type: str, architecture: str) -> Json:
    return {"tokenizer": tokenizer, "config": {"model_type": model_type, "architectures": [architecture], **SIZES}}


def deepseek(version: str) -> Json:
    description = model("deepseek_v3", f"deepseek_{version}", f"Deepseek{version.upper()}ForCausalLM")
    description["config"] |= {"index_topk": 2048, "vocab_size": 129280, "num_key_value_heads": 4}
    return description


def mistral(version: int) -> Json:
    """Later versions have the same vocabulary, with more special tokens."""
    names = SPECIAL_TOKENS + (["[THINK]", "[/THINK]"] if version >= 13 else [])
    listed = [{"rank": rank, "token_str": name, "is_control": True} for rank, name in enumerate(names)]
    changes = {"config": {"version": f"v{version}"}} | ({"special_tokens": listed} if version > 7 else {})
    return model("tekken", "mistral", "MistralForCausalLM") | {"tekken": changes}


# With its tool parser. Mistral's changes no prompt, and fails with the pinned mistral-common.
FAMILIES = {
    "gpt-oss": (model("gptoss", "gpt_oss", "GptOssForCausalLM"), "openai"),
    "deepseek-v3.2": (deepseek("v32"), "deepseek_v32"),
    "deepseek-v4": (deepseek("v4"), "deepseek_v4"),
    **{f"mistral-v{version}": (mistral(version), None) for version in (3, 7, 11, 13)},
}


def write_model(description: Json, tokenizers: Path, folder: Path) -> None:
    shutil.copytree(tokenizers / description["tokenizer"], folder, dirs_exist_ok=True)
    (folder / "config.json").write_text(json.dumps(description["config"]))
    if changes := description.get("tekken"):
        tekken = json.loads((folder / "tekken.json").read_text())
        (folder / "tekken.json").write_text(json.dumps(tekken | changes | {"config": tekken["config"] | changes["config"]}))


def record(family: str, first_seed: int) -> list[Json]:
    lines = []
    refusals: Counter[str] = Counter()
    for seed in range(first_seed, first_seed + CONVERSATIONS):
        conversation = Conversation(seed, reasons=family == "mistral-v13" or not family.startswith("mistral"))
        bodies = {"chat/completions": conversation.chat(), "completions": conversation.completion()}
        for api, body in (bodies | {"responses": conversation.responses(), "messages": conversation.messages()}).items():
            request = {"model": stack.MODEL, **body}
            try:
                answer = json.loads(stack.fetch(ADDRESS, f"/v1/{api}/render", json.dumps(request).encode()))
                ids = (answer[0] if isinstance(answer, list) else answer)["token_ids"]
                lines.append({"path": f"/v1/{api}", "request": request, "token_ids": ids})
            except HTTPError as refusal:
                refusals[f"{api}: {refusal.read().decode()[:110]}"] += 1
    print(f"{family}: {len(lines)} recorded. Most often refused:", *refusals.most_common(3), sep="\n  ", flush=True)
    return lines


def main(tokenizers: Path, output: Path, first_seed: int) -> None:
    for family, (description, parser) in FAMILIES.items():
        file = output / f"{family}.jsonl.gz"
        if file.exists():
            continue
        with tempfile.TemporaryDirectory() as folder:
            write_model(description, tokenizers, Path(folder))
            command: list[str | Path] = [Path(sys.executable).with_name("vllm"), "launch", "render", folder]
            command += ["--host", "127.0.0.1", "--port", ADDRESS.partition(":")[2], "--served-model-name", stack.MODEL]
            command += ["--enable-auto-tool-choice", "--tool-call-parser", parser] if parser else ["--tokenizer-mode", "mistral"]
            with stack.Service(command, Path(tempfile.gettempdir(), f"vllm-{family}.log"), stack.ENGINE_ENVIRONMENT) as server:
                server.wait_until("vLLM answers", lambda: stack.answers(ADDRESS, "/health"))
                lines = [description | {"date": date.today().isoformat()}, *record(family, first_seed)]
        with gzip.open(file, "wt") as out:
            out.writelines(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]) if len(sys.argv) > 3 else 0)
