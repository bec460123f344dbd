"""CPU for each selection in Dynamo's SelectionService, on the corpus of `bench selection`. Argument: that file.

No worker publishes events, so it runs in its mode without them, and is spared applying any.
"""

import asyncio
import importlib
import json
import os
import sys
import time
from collections.abc import Iterator

WORKERS = 2048
LANES = 2 * WORKERS
MEASURED = 4000
TOKENS_PER_ID = 512

Turn = tuple[int, list[int]]


def read_plays(path: str) -> Iterator[Iterator[Turn]]:
    plays: dict[str, list[Turn]] = {}
    with open(path) as rows:
        for row in map(json.loads, rows):
            plays.setdefault(row["session_id"], []).append((row["input_length"], row["hash_ids"]))
    return map(iter, plays.values())


def tokens_of(turn: Turn) -> list[int]:
    tokens: list[int] = []
    for block in turn[1]:
        tokens += [block] * TOKENS_PER_ID
    return tokens[: turn[0]]


async def main(corpus: str) -> None:
    os.environ["DYN_ROUTER_USE_KV_EVENTS"] = os.environ["DYN_USE_KV_EVENTS"] = "false"
    # Its default is a log line for each selection, which is no part of selecting.
    os.environ["DYN_LOG"] = "error"
    service = importlib.import_module("dynamo._core").SelectionService(indexer_threads=1)
    for worker in range(WORKERS):
        await service.upsert_worker(
            {
                "worker_id": worker,
                "model_name": "bench",
                "endpoint": f"http://worker-{worker}.invalid",
                "block_size": 16,
                "total_kv_blocks": 4096,
                "max_num_batched_tokens": 8192,
                "data_parallel_size": 1,
            }
        )
    plays = read_plays(corpus)
    lanes = [next(plays) for _ in range(LANES)]
    seconds = 0.0
    for number in range(LANES + MEASURED):
        turn = next(lanes[number % LANES], None)
        if turn is None:
            lanes[number % LANES] = next(plays)
            turn = next(lanes[number % LANES])
        request = {"selection_id": str(number), "model_name": "bench", "token_ids": tokens_of(turn)}
        start = time.process_time()
        await service.select_and_reserve(request)
        await service.prefill_complete(str(number))
        if number >= LANES:
            await service.free_reservation(str(number - LANES))
            seconds += time.process_time() - start
    print(f"Dynamo: {1e6 * seconds / MEASURED:.0f} us of CPU for each selection")
    service.shutdown()


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
