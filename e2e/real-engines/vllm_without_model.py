"""A worker for `vllm serve --worker-cls` that holds no weights and always says " a". All else is vLLM's own.

`--additional-config '{"layers": [...]}'` gives the kinds of layer that it claims to have: full, window or mamba.
"""

# mypy: disable-error-code="import-not-found, misc, no-untyped-call, override"

import torch
from vllm.distributed.kv_transfer.kv_connector.v1.offloading.common import (
    OffloadingConnectorMetadata,
    OffloadingWorkerMetadata,
)
from vllm.v1.core.sched.output import SchedulerOutput
from vllm.v1.kv_cache_interface import FullAttentionSpec, KVCacheSpec, MambaSpec, SlidingWindowSpec
from vllm.v1.outputs import KVConnectorOutput, ModelRunnerOutput
from vllm.v1.worker.worker_base import CompilationTimes, WorkerBase

OUTPUT_TOKEN = 253
WINDOW_TOKENS = 64


class Worker(WorkerBase):
    def init_device(self) -> None:
        self._prompt_lengths: dict[str, int] = {}

    def load_model(self) -> None:
        pass

    def initialize_from_config(self, config: object) -> None:
        pass

    def compile_or_warm_up_model(self) -> CompilationTimes:
        return CompilationTimes(0, 0)

    def determine_available_memory(self) -> int:
        return 1 << 30

    def get_supported_kv_cache_layouts(self) -> list[str]:
        return ["LBHNC"]

    def get_supported_tasks(self) -> tuple[str]:
        return ("generate",)

    def get_kv_connector_handshake_metadata(self) -> None:
        pass

    def take_draft_token_ids(self) -> None:
        pass

    def get_kv_cache_spec(self) -> dict[str, KVCacheSpec]:
        """A token takes 8 bytes in each layer."""
        size = self.cache_config.block_size
        specs = {
            "full": FullAttentionSpec(block_size=size, num_kv_heads=1, head_size=1, dtype=torch.float32),
            "window": SlidingWindowSpec(
                block_size=size, num_kv_heads=1, head_size=1, dtype=torch.float32, sliding_window=WINDOW_TOKENS
            ),
            "mamba": MambaSpec(block_size=size, shapes=((2 * size,),), dtypes=(torch.float32,), mamba_cache_mode="align"),
        }
        settings = self.vllm_config.additional_config
        assert isinstance(settings, dict)
        return {f"layers.{number}": specs[kind] for number, kind in enumerate(settings["layers"])}

    def execute_model(self, step: SchedulerOutput) -> ModelRunnerOutput:
        computed = dict(zip(step.scheduled_cached_reqs.req_ids, step.scheduled_cached_reqs.num_computed_tokens))
        for new in step.scheduled_new_reqs:
            self._prompt_lengths[new.req_id] = len(new.prompt_token_ids or [])
            computed[new.req_id] = new.num_computed_tokens
        sampled = {
            name: [OUTPUT_TOKEN] if computed[name] + tokens >= self._prompt_lengths[name] else []
            for name, tokens in step.num_scheduled_tokens.items()
        }
        positions = {name: position for position, name in enumerate(sampled)}
        return ModelRunnerOutput([*sampled], positions, [*sampled.values()], kv_connector_output=copied(step))


def copied(step: SchedulerOutput) -> KVConnectorOutput | None:
    """There is no KV to move, so each copy to or from CPU memory ends in the step that asks for it."""
    jobs = step.kv_connector_metadata
    if not isinstance(jobs, OffloadingConnectorMetadata):
        return None
    return KVConnectorOutput(
        finished_recving={job.req_id for job in jobs.load_jobs.values()},
        kv_connector_worker_meta=OffloadingWorkerMetadata(dict.fromkeys([*jobs.load_jobs, *jobs.store_jobs], 1)),
    )
