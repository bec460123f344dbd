"""The servers that verify_caches.py tries. Each has a GPU cache of a few conversations, and no weights."""

import json
import mmap
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import stack

HERE = Path(__file__).resolve().parent
BLOCK_TOKENS = 16
CONTEXT_TOKENS = 1024
GPU_TOKENS = 1536

LLAMA: dict[str, object] = {
    "architectures": ["LlamaForCausalLM"],
    "model_type": "llama",
    "hidden_size": 64,
    "intermediate_size": 64,
    "num_attention_heads": 1,
    "num_key_value_heads": 1,
    "num_hidden_layers": 2,
    "vocab_size": 49152,
    "max_position_embeddings": 8192,
    "dtype": "float32",
    "eos_token_id": 2,
}


@dataclass(frozen=True)
class Layout:
    engine: str
    flags: Sequence[str]
    config: Mapping[str, object] = field(default_factory=dict)
    ranks: int = 1
    offloads: bool = False
    # False where the events leave out part of the cache.
    predictable: bool = True

    def start(self, installed: Path, output: Path, number: int = 0) -> stack.Engine:
        model = output / "model"
        model.mkdir(parents=True, exist_ok=True)
        (model / "config.json").write_text(json.dumps({**LLAMA, **self.config}))
        shutil.copy(stack.TEMPLATE, model / "chat_template.jinja")
        for name in ("tokenizer.json", "tokenizer_config.json"):
            shutil.copy(installed / "model" / name, model)
        flags = [*(flag.replace("MODEL", str(model)) for flag in self.flags), "--data-parallel-size", str(self.ranks)]
        if self.engine == "vllm":
            environment = {"PYTHONPATH": str(HERE), "VLLM_ENABLE_V1_MULTIPROCESSING": "0"}
            return stack.Engine(number, [*stack.vllm_serve(model), *flags], output / "engine.log", environment)
        cores = "|".join("0" * self.ranks)
        packages = f"{installed / 'sglang'}:{installed / 'nixl'}"
        environment = {"PYTHONPATH": packages, "SGLANG_USE_CPU_ENGINE": "1", "SGLANG_CPU_OMP_THREADS_BIND": cores}
        environment["SGLANG_HOST_IP"] = "127.0.0.1"
        command: list[str | Path] = [sys.executable, HERE / "sglang_without_model.py", "--model-path", model, *flags]
        return stack.Engine(number, command, output / "engine.log", environment)


def vllm(*layers: str, eagle: bool = False, offload: Mapping[str, object] | None = None, ranks: int = 1) -> Layout:
    blocks = GPU_TOKENS // BLOCK_TOKENS * len(layers)
    flags = f"""
        --worker-cls vllm_without_model.Worker --api-server-count 1
        --block-size {BLOCK_TOKENS} --num-gpu-blocks-override {blocks} --max-model-len {CONTEXT_TOKENS}
    """.split()
    flags += ["--additional-config", json.dumps({"layers": layers})]
    if "mamba" in layers:
        flags += ["--mamba-cache-mode", "align"]
    if eagle:
        flags += ["--speculative-config", json.dumps({"method": "eagle", "model": "MODEL", "num_speculative_tokens": 1})]
    if offload is not None:
        # vLLM rounds each chunk up to a page of memory.
        chunks = 3 * GPU_TOKENS // (4 * BLOCK_TOKENS)
        settings = {"cpu_bytes_to_use": chunks * mmap.PAGESIZE, "blocks_per_chunk": 4, **offload}
        connector = {"kv_connector": "OffloadingConnector", "kv_role": "kv_both", "kv_connector_extra_config": settings}
        flags += ["--kv-transfer-config", json.dumps(connector)]
    return Layout("vllm", flags, ranks=ranks, offloads=offload is not None)


def sglang(
    page: int, hicache: bool = False, config: Mapping[str, object] = {}, ranks: int = 1, more_flags: Sequence[str] = ()
) -> Layout:
    flags = f"""
        --device cpu --load-format dummy --attention-backend torch_native --disable-overlap-schedule
        --enable-metrics --enable-cache-report --tool-call-parser qwen --max-running-requests 4
        --page-size {page} --max-total-tokens {GPU_TOKENS} --context-length {CONTEXT_TOKENS}
    """.split()
    flags += ["--enable-hierarchical-cache"] if hicache else []
    flags += ["--max-mamba-cache-size", "32"] if "mamba_num_heads" in config else []
    return Layout("sglang", [*flags, *more_flags], config, ranks, offloads=hicache, predictable=not config)


WINDOW_LAYERS: dict[str, object] = {
    "architectures": ["Gemma2ForCausalLM"],
    "model_type": "gemma2",
    "head_dim": 64,
    "hidden_act": "gelu_pytorch_tanh",
    "sliding_window": 64,
    "layer_types": ["sliding_attention", "full_attention"],
}

MAMBA_LAYERS: dict[str, object] = {
    "architectures": ["NemotronHForCausalLM"],
    "model_type": "nemotron_h",
    "hybrid_override_pattern": "M*",
    "head_dim": 64,
    "mamba_num_heads": 8,
    "mamba_head_dim": 16,
    "n_groups": 1,
    "ssm_state_size": 16,
    "chunk_size": 64,
}

LAYOUTS = {
    "vllm-ranks": vllm("full", ranks=2),
    "vllm-offload": vllm("full", offload={}),
    "vllm-offload-self-describing": vllm("full", offload={"self_describing_kv_events": True}),
    "vllm-eagle": vllm("full", eagle=True),
    "vllm-window": vllm("window", "full"),
    "vllm-window-eagle": vllm("window", "full", eagle=True),
    "vllm-mamba": vllm("mamba", "full"),
    "vllm-mamba-eagle": vllm("mamba", "full", eagle=True),
    "sglang-ranks": sglang(page=BLOCK_TOKENS, ranks=2),
    "sglang-hicache": sglang(page=BLOCK_TOKENS, hicache=True),
    "sglang-hicache-page-1": sglang(page=1, hicache=True),
    "sglang-window": sglang(page=BLOCK_TOKENS, config=WINDOW_LAYERS),
    "sglang-mamba": sglang(page=1, config=MAMBA_LAYERS),
}
