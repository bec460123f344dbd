"""record_formats.py TOKENIZERS OUTPUT_FOLDER [FIRST_SEED]: records vLLM's tokens for the models whose prompts it writes in code.

vLLM's render server runs its request handlers with no weights. Requests that it refuses are left out, and recordings
that exist are kept. Kimi's need the Python files of its tokenizer in TOKENIZERS/kimi-k2 and TOKENIZERS/kimi-k2.5.
"""

import base64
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
from rarer_schemas import RARER_SCHEMAS

ADDRESS = "127.0.0.1:8200"
CONVERSATIONS = 40
GPT2_RANKS = 50256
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
    names += ["[MODEL_SETTINGS]", "[/MODEL_SETTINGS]"] if version >= 15 else []
    listed = [{"rank": rank, "token_str": name, "is_control": True} for rank, name in enumerate(names)]
    changes: Json = {"config": {"version": f"v{version}"}} | ({"special_tokens": listed} if version > 7 else {})
    if version >= 15:
        effort = {"type": "enum", "accepts_none": True, "default": "none", "values": ["none", "high"]}
        changes["model_settings_builder"] = {"reasoning_effort": effort}
    return model("tekken", "mistral", "MistralForCausalLM") | {"tekken": changes}


def kimi(class_mentions: str) -> Json:
    """With GPT-2's ranks, and a template that prints what the class adds."""
    names = "[BOS] [EOS] [UNK] [PAD] <|im_end|> <|im_middle|> <think>".split()
    description = model("gpt2", "deepseek_v3", "DeepseekV3ForCausalLM")
    description["config"] |= {"num_key_value_heads": 4}
    settings = {
        "tokenizer_class": "TikTokenTokenizer",
        "auto_map": {"AutoTokenizer": ["tokenization_kimi.TikTokenTokenizer", None]},
        "added_tokens_decoder": {str(GPT2_RANKS + n): {"content": name, "special": n < 6} for n, name in enumerate(names)},
        "additional_special_tokens": names[4:6],
        **{f"{name[1:-1].lower()}_token": name for name in names[:4]},
        "chat_template": "{% if tools %}{{ tools_ts_str or tools | tojson }}<|im_end|>{% endif %}{% for message in messages %}"
        "{{ message.role }}<|im_middle|>{{ message.content }}{{ message.get('tool_calls') | tojson }}<|im_end|>{% endfor %}<think>",
    }
    return description | {"kimi": {"class_mentions": class_mentions, "tokenizer_config": settings}}


# With its tool parser. Mistral's changes no prompt, and fails with the pinned mistral-common.
FAMILIES = {
    "gpt-oss": (model("gptoss", "gpt_oss", "GptOssForCausalLM"), "openai"),
    "deepseek-v3.2": (deepseek("v32"), "deepseek_v32"),
    "deepseek-v4": (deepseek("v4"), "deepseek_v4"),
    "deepseek-v4.1": (deepseek("v41"), "deepseek_v41"),
    **{f"mistral-v{version}": (mistral(version), None) for version in (3, 7, 11, 13, 15)},
    "kimi-k2": (kimi("deep_sort_dict"), "hermes"),
    "kimi-k2.5": (kimi("tools_ts_str"), "hermes"),
}


def write_model(description: Json, tokenizers: Path, folder: Path) -> None:
    shutil.copytree(tokenizers / description["tokenizer"], folder, dirs_exist_ok=True)
    (folder / "config.json").write_text(json.dumps(description["config"]))
    if changes := description.get("tekken"):
        tekken = json.loads((folder / "tekken.json").read_text())
        (folder / "tekken.json").write_text(json.dumps(tekken | changes | {"config": tekken["config"] | changes["config"]}))


def write_kimi(description: Json, code: Path, folder: Path) -> None:
    visible = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
    hidden = [byte for byte in range(256) if byte not in visible]
    byte_of = {chr(byte): byte for byte in visible} | {chr(256 + n): byte for n, byte in enumerate(hidden)}
    ranks = json.loads((folder / "tokenizer.json").read_text())["model"]["vocab"]
    tokens = [bytes(byte_of[c] for c in token) for token in sorted(ranks, key=ranks.get)[:GPT2_RANKS]]
    (folder / "tiktoken.model").write_text("".join(f"{base64.b64encode(t).decode()} {rank}\n" for rank, t in enumerate(tokens)))
    (folder / "tokenizer.json").unlink()
    (folder / "tokenizer_config.json").write_text(json.dumps(description["kimi"]["tokenizer_config"]))
    for file in code.glob("*.py"):
        shutil.copy(file, folder)


def record(family: str, first_seed: int) -> list[Json]:
    lines = []
    refusals: Counter[str] = Counter()
    for seed in range(first_seed, first_seed + CONVERSATIONS):
        conversation = Conversation(seed, reasons=family not in ("mistral-v3", "mistral-v7", "mistral-v11"))
        if family == "kimi-k2.5":
            conversation.tools[:1] = [conversation.tool(0) | {"parameters": RARER_SCHEMAS[seed % len(RARER_SCHEMAS)]}]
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
        if file.exists() or ("kimi" in description and not (tokenizers / family).is_dir()):
            continue
        with tempfile.TemporaryDirectory() as folder:
            write_model(description, tokenizers, Path(folder))
            command: list[str | Path] = [Path(sys.executable).with_name("vllm"), "launch", "render", folder]
            if "kimi" in description:
                write_kimi(description, tokenizers / family, Path(folder))
                command += ["--trust-remote-code"]
            command += ["--host", "127.0.0.1", "--port", ADDRESS.partition(":")[2], "--served-model-name", stack.MODEL]
            command += ["--enable-auto-tool-choice", "--tool-call-parser", parser] if parser else ["--tokenizer-mode", "mistral"]
            with stack.Service(command, Path(tempfile.gettempdir(), f"vllm-{family}.log"), stack.ENGINE_ENVIRONMENT) as server:
                server.wait_until("vLLM answers", lambda: stack.answers(ADDRESS, "/health"))
                lines = [description | {"date": date.today().isoformat()}, *record(family, first_seed)]
        with gzip.open(file, "wt") as out:
            out.writelines(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]) if len(sys.argv) > 3 else 0)
