"""Fits replay's presets to the estimates of NVIDIA's aiconfigurator-core, and prints presets.tsv.

    pip install aiconfigurator-core==0.12.0
    python scripts/fit-presets.py > simulation/src/main/resources/io/warmpath/simulation/engine/presets.tsv

The terms are those of Timing.java. They are fitted to one grid of passes, and the errors come from another.
"""

import importlib
import itertools
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

engine: Any = importlib.import_module("aiconfigurator_core.sdk.engine")
memory: Any = importlib.import_module("aiconfigurator_core.sdk.memory")
optimize: Any = importlib.import_module("scipy.optimize")

BACKEND = ("vllm", "0.24.0")
BATCH_TOKENS = 8192
MAX_SEQUENCES = 256
MEMORY_SHARE = 0.9
# Assumed, not estimated: the share of the link's nominal speed at which KV blocks load from CPU memory.
LINK_SHARE = 0.5


@dataclass(frozen=True)
class Deployment:
    name: str
    model: str
    system: str
    gpus: int
    link_bytes_per_second: float = 64e9


DEPLOYMENTS = [
    Deployment("llama-3.1-8b-l40s", "meta-llama/Meta-Llama-3.1-8B", "l40s", 1, 32e9),
    Deployment("llama-3.1-8b-h100", "meta-llama/Meta-Llama-3.1-8B", "h100_sxm", 1),
    Deployment("qwen3-30b-a3b-h200", "Qwen/Qwen3-30B-A3B", "h200_sxm", 1),
    Deployment("qwen3-32b-2xh100", "Qwen/Qwen3-32B", "h100_sxm", 2),
    Deployment("llama-3.1-70b-4xh200", "meta-llama/Meta-Llama-3.1-70B", "h200_sxm", 4),
]


@dataclass(frozen=True)
class Pass:
    """A chunk of one prompt after a cached prefix, beside a step of some sequences with equal contexts."""

    tokens: int = 0
    prefix: int = 0
    sequences: int = 0
    context: int = 0

    def terms(self) -> list[float]:
        prefills, decodes = float(self.tokens > 0), float(self.sequences > 0)
        depths = self.tokens * (self.prefix + self.tokens / 2)
        return [prefills, self.tokens, depths, decodes, self.sequences, self.sequences * self.context, -prefills * decodes]

    def estimate_nanos(self, handle: Any) -> float:
        if self.sequences == 0:
            return float(handle.predict_prefill_latency(1, self.prefix + self.tokens, self.prefix)) * 1e6
        step = float(handle.predict_decode_latency(self.sequences, self.context))
        if self.tokens == 0:
            return step * 1e6
        # A mixed estimate has one length for all sequences, so each kind's attention is asked for apart.
        _, shared, chunk, _ = handle.mixed_step_breakdown(self.tokens, self.sequences, self.tokens, 2)
        deeper = Pass(self.tokens, self.prefix).estimate_nanos(handle) - Pass(self.tokens).estimate_nanos(handle)
        attention = handle.mixed_step_breakdown(self.tokens, self.sequences, self.context, 2)[3]
        return float(shared + chunk + attention) * 1e6 + deeper


def grid(
    tokens: Sequence[int], prefixes: Sequence[int], sequences: Sequence[int], contexts: Sequence[int], cache: int
) -> dict[str, list[Pass]]:
    chunks = list(itertools.product(tokens, prefixes))
    steps = [step for step in itertools.product(sequences, contexts) if step[0] * step[1] <= cache]
    return {
        "prefill": [Pass(*chunk) for chunk in chunks],
        "decode": [Pass(0, 0, *step) for step in steps],
        "mixed": [Pass(*chunk, *step) for chunk, step in zip(chunks, itertools.cycle(steps))],
    }


def fit(passes: Sequence[Pass], handle: Any) -> list[float]:
    """Least squares of the relative errors, with no term below zero."""
    rows = [[term / nanos for term in each.terms()] for each in passes for nanos in [each.estimate_nanos(handle)]]
    scales = [max(map(abs, column)) for column in zip(*rows)]
    scaled, _ = optimize.nnls([[term / scale for term, scale in zip(row, scales)] for row in rows], [1.0] * len(rows))
    return [float(value) / scale for value, scale in zip(scaled, scales)]


def errors(passes: Sequence[Pass], nanos: Sequence[float], handle: Any) -> str:
    percents = [
        100 * abs(sum(term * cost for term, cost in zip(each.terms(), nanos)) / each.estimate_nanos(handle) - 1)
        for each in passes
    ]
    return f"{statistics.median(percents):.0f}/{max(percents):.0f}"


def row(deployment: Deployment) -> list[str]:
    where = (deployment.model, deployment.system, *BACKEND)
    layout = {"tp_size": deployment.gpus, "moe_tp_size": deployment.gpus, "moe_ep_size": 1}
    handle = engine.EngineHandle.compile(*where[:3], backend_version=BACKEND[1], **layout)
    kv = memory.estimate_kv_cache(
        *where,
        max_num_tokens=BATCH_TOKENS,
        max_batch_size=MAX_SEQUENCES,
        memory_fraction_kind="of_total",
        memory_fraction_value=MEMORY_SHARE,
        **layout,
    )
    cache = int(kv["total_kv_size_tokens"])
    fitted = grid((128, 512, 2048, 8192), (0, 8192, 32768, 65536, 102400), (1, 4, 16, 64, 128), (1000, 8000, 32000, 100000), cache)
    held_out = grid((256, 1024, 4096), (0, 4096, 16384, 49152, 90000), (2, 8, 32, 96), (2000, 16000, 64000), cache)
    nanos = fit(list(itertools.chain(*fitted.values())), handle)
    load_nanos = kv["kv_size_per_token_bytes"] / (LINK_SHARE * deployment.link_bytes_per_second) * 1e9
    figures = [f"{value:.4g}" for value in (*nanos, load_nanos)]
    return [deployment.name, str(cache), *figures, *(errors(passes, nanos, handle) for passes in held_out.values())]


print("# Made by scripts/fit-presets.py. Times are in nanoseconds, and errors are the median and the worst, in percent.")
print("# name cache prefillBase prefillToken prefillDepth decodeBase decodeSequence decodeContext shared load", end=" ")
print("prefillError decodeError mixedError")
for each in DEPLOYMENTS:
    print("\t".join(row(each)))
