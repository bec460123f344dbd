"""record_hybrid.py MODEL_FOLDER FILE: records vLLM's own scheduler on hybrid caches whose groups have unequal blocks.

Only the forward pass is faked. Each line of the file is one request, with the scheduler's hit and the events that followed.
"""

# mypy: disable-error-code="import-not-found, import-untyped, no-untyped-call"

import gzip
import json
import sys
from math import lcm

import torch
from vllm.v1.kv_cache_interface import FullAttentionSpec, KVCacheSpec, SlidingWindowSpec

from vllm_scheduler import steps

# The size of a full-attention block, of a window block, the window, and the blocks in the pool.
LAYOUTS = {
    "smaller-window-blocks": (32, 16, 128, 400),
    "larger-window-blocks": (16, 32, 128, 600),
    "much-smaller-window-blocks": (256, 64, 128, 80),
}


def groups(full: int, windowed: int, window: int) -> list[KVCacheSpec]:
    # Groups share a pool, so their pages must be equally large.
    page = lcm(full, windowed)
    return [
        SlidingWindowSpec(
            block_size=windowed, num_kv_heads=page // windowed, head_size=1, dtype=torch.float32, sliding_window=window
        ),
        FullAttentionSpec(block_size=full, num_kv_heads=page // full, head_size=1, dtype=torch.float32),
    ]


def main(model: str, file: str) -> None:
    with gzip.open(file, "wt") as out:
        for seed, (layout, (full, windowed, window, blocks)) in enumerate(LAYOUTS.items()):
            for step in steps(model, groups(full, windowed, window), blocks, seed):
                line = {"layout": layout, "prompt": step.prompt, "cached_tokens": step.cached_tokens, "batches": step.batches}
                print(json.dumps(line), file=out)


if __name__ == "__main__":
    main(*sys.argv[1:])
