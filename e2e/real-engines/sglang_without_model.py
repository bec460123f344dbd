"""sglang_without_model.py FLAG...: SGLang's server, with a forward pass that always says " a". All else is SGLang's own.

Its subprocesses import this file again, which replaces the same parts in them.
"""

# mypy: disable-error-code="import-not-found, import-untyped"

import sys
from typing import Any
from unittest import mock

import torch

OUTPUT_TOKEN = 253

# Its CPU kernels are not published as a package.
for name in ("sgl_kernel", "sgl_kernel.kvcacheio", "sgl_kernel.mamba"):
    sys.modules[name] = mock.MagicMock(__spec__=None)

from sglang.launch_server import run_server
from sglang.srt.disaggregation.nixl import transport
from sglang.srt.layers.logits_processor import LogitsProcessorOutput
from sglang.srt.mem_cache.pool_host import common, mha
from sglang.srt.model_executor.model_runner import ModelRunner, ModelRunnerOutput
from sglang.srt.model_executor.model_runner_components import attention_backend_setup
from sglang.srt.server_args import prepare_server_args


def forward(runner: Any, batch: Any, *_: object, **__: object) -> Any:
    logits = torch.zeros(batch.batch_size, runner.model_config.vocab_size)
    logits[:, OUTPUT_TOKEN] = 100
    return ModelRunnerOutput(LogitsProcessorOutput(next_token_logits=logits), can_run_graph=False)


ModelRunner._forward_raw = forward
# Mamba layers would bring in kernels, which nothing calls now.
attention_backend_setup.attn_backend_wrapper = lambda runner, backend: backend

# HiCache has no KV to move, and no CUDA to pin memory with.
common.ALLOC_MEMORY_FUNCS["cpu"] = lambda dims, dtype, **_: torch.empty(dims, dtype=dtype)
mha.MHATokenToKVPoolHost.backup_from_device_all_layer = mock.Mock()
mha.MHATokenToKVPoolHost.load_to_device_per_layer = mock.Mock()

# Its prefill and decode servers take the KV cache for GPU memory.
transport._mem_kind = lambda device: "DRAM"

if __name__ == "__main__":
    run_server(prepare_server_args(sys.argv[1:]))
