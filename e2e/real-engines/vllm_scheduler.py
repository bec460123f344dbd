"""vLLM's own scheduler under seeded prompts, one at a time. Only the forward pass is faked."""

# mypy: disable-error-code="import-not-found, import-untyped, no-untyped-call"

import base64
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import gcd, lcm
from unittest.mock import patch

import msgspec
from vllm.config import CacheConfig, KVEventsConfig, ModelConfig, SchedulerConfig, VllmConfig
from vllm.distributed.kv_events import KVEventBatch
from vllm.sampling_params import SamplingParams
from vllm.utils.hashing import sha256
from vllm.v1.core.kv_cache_utils import get_request_block_hasher, init_none_hash
from vllm.v1.core.sched.scheduler import Scheduler
from vllm.v1.core.single_type_kv_cache_manager import register_all_kvcache_specs
from vllm.v1.kv_cache_interface import KVCacheConfig, KVCacheGroupSpec, KVCacheSpec
from vllm.v1.outputs import ModelRunnerOutput
from vllm.v1.request import Request
from vllm.v1.structured_output import StructuredOutputManager

REQUESTS = 40
OUTPUT_TOKEN = 7


@dataclass(frozen=True)
class Step:
    prompt: list[int]
    output: list[int]
    cached_tokens: int
    batches: list[str]


def steps(model: str, groups: Sequence[KVCacheSpec], blocks: int, seed: int) -> Iterator[Step]:
    """Each request with the scheduler's hit, and the event batches that followed, as base64."""
    init_none_hash(sha256)
    scheduler = scheduler_for(model, groups, blocks)
    hasher = get_request_block_hasher(gcd(*(group.block_size for group in groups)), sha256)
    for number, (prompt, answer) in zip(range(REQUESTS), prompts(random.Random(seed))):
        settings = SamplingParams(max_tokens=answer, ignore_eos=True)
        cached, batches = serve(scheduler, Request(str(number), prompt, settings, None, block_hasher=hasher))
        yield Step(prompt, [OUTPUT_TOKEN] * answer, cached, batches)


def scheduler_for(model: str, groups: Sequence[KVCacheSpec], blocks: int) -> Scheduler:
    sizes = [group.block_size for group in groups]
    config = VllmConfig(
        model_config=ModelConfig(model=model, skip_tokenizer_init=True, max_model_len=4096),
        cache_config=CacheConfig(block_size=min(sizes), enable_prefix_caching=True),
        scheduler_config=SchedulerConfig(
            max_model_len=4096, max_num_batched_tokens=4096, is_encoder_decoder=False, async_scheduling=False
        ),
        kv_events_config=KVEventsConfig(enable_kv_cache_events=True, publisher="null"),
    )
    config.cache_config.num_gpu_blocks = blocks
    register_all_kvcache_specs(config)
    cache = KVCacheConfig(
        num_blocks=blocks,
        kv_cache_tensors=[],
        kv_cache_groups=[KVCacheGroupSpec([f"layer{i}"], spec) for i, spec in enumerate(groups)],
        prefix_cache_retention_interval=config.cache_config.prefix_cache_retention_interval,
    )
    return Scheduler(config, cache, StructuredOutputManager(config), block_size=lcm(*sizes), hash_block_size=gcd(*sizes))


def prompts(draw: random.Random) -> Iterator[tuple[list[int], int]]:
    """New users of shared prefixes, next turns, repeats and rewritten endings, each with the length of its answer."""

    def words(least: int, most: int) -> list[int]:
        return [draw.randrange(10, 1000) for _ in range(draw.randint(least, most))]

    prefixes = [words(600, 900) for _ in range(2)]
    earlier: list[tuple[list[int], int]] = []
    while True:
        kind = draw.choice(["new", "next", "next", "repeat", "rewrite"]) if earlier else "new"
        last, answered = draw.choice(earlier[-8:]) if earlier else ([], 0)
        if kind == "new" or len(last) > 3000:
            prompt = draw.choice(prefixes) + words(50, 600)
        elif kind == "next":
            prompt = last + [OUTPUT_TOKEN] * answered + words(20, 300)
        else:
            prompt = last if kind == "repeat" else last[: -draw.randint(50, 400)] + words(50, 300)
        earlier.append((prompt, draw.randint(1, 80)))
        yield earlier[-1]


def serve(scheduler: Scheduler, request: Request) -> tuple[int, list[str]]:
    batches: list[str] = []
    cached = 0

    def keep(batch: KVEventBatch) -> None:
        batch.ts = 0
        batches.append(base64.b64encode(msgspec.msgpack.encode(batch)).decode())

    scheduler.add_request(request)
    with patch.object(scheduler.kv_event_publisher, "publish", keep):
        while not request.is_finished():
            step = scheduler.schedule()
            cached += sum(new.num_computed_tokens for new in step.scheduled_new_reqs)
            output = ModelRunnerOutput([request.request_id], {request.request_id: 0}, [[OUTPUT_TOKEN]])
            scheduler.update_from_output(step, output)
    return cached, batches
