"""record_dense.py MODEL_FOLDER FILE: records the hits of vLLM's own scheduler on a plain cache, for the simulated engine.

Each line of the file is one request, with its output and the scheduler's hit.
"""

# mypy: disable-error-code="import-not-found, import-untyped"

import gzip
import json
import sys

import torch
from vllm.v1.kv_cache_interface import FullAttentionSpec

from vllm_scheduler import steps

BLOCK_TOKENS = 16
# Few enough that conversations return to a prefix that is partly evicted.
BLOCKS = 200


def main(model: str, file: str) -> None:
    group = FullAttentionSpec(block_size=BLOCK_TOKENS, num_kv_heads=1, head_size=1, dtype=torch.float32)
    with gzip.open(file, "wt") as out:
        for step in steps(model, [group], BLOCKS, seed=0):
            print(json.dumps({"prompt": step.prompt, "output": step.output, "cached_tokens": step.cached_tokens}), file=out)


if __name__ == "__main__":
    main(*sys.argv[1:])
