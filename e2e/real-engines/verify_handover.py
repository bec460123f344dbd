"""verify_handover.py JAR INSTALL_FOLDER OUTPUT_FOLDER [vllm|sglang...]: Warmpath runs both legs between an engine's own servers.

vLLM's run a model and move its KV state with NIXL, and must answer as an unsplit server does. SGLang's have no model.
"""

import json
import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import cache_layouts
import stack
from verdicts import Verdicts

OUTPUT_TOKENS = 8
WORDS = "river stone lamp garden window paper cloud engine market bridge forest letter".split()
VLLM_FLAGS = "--max-model-len 768 --block-size 32 --kv-cache-memory-bytes 200000000 --enable-scale-out".split()
NIXL = {"kv_connector": "NixlConnector", "kv_role": "kv_both", "kv_buffer_device": "cpu", "kv_load_failure_policy": "fail"}
OWN_FIELDS = {"kv_transfer_params": {"do_remote_prefill": True, "remote_host": "127.0.0.1"}, "bootstrap_host": "127.0.0.1"}


def requests(last_api: str) -> Iterator[tuple[str, dict[str, object]]]:
    """One for each API, streamed and not, with a prompt that no other has."""
    draw = random.Random(1)
    for stream in (False, True):
        for path in ("/v1/chat/completions", "/v1/completions", "/v1/messages", "/v1/responses", last_api):
            text = " ".join(draw.choices(WORDS, k=70)) + ". Which word comes first?"
            greedy: dict[str, object] = {"temperature": 0, "max_tokens": OUTPUT_TOKENS}
            bodies: dict[str, dict[str, object]] = {
                "/v1/completions": {"prompt": text, "min_tokens": OUTPUT_TOKENS, **greedy},
                "/v1/responses": {"input": text, "temperature": 0, "max_output_tokens": 16, "store": False},
                "/inference/v1/generate": {"token_ids": draw.sample(range(1000, 9000), 80), "sampling_params": greedy},
                "/generate": {"text": text, "sampling_params": {"max_new_tokens": OUTPUT_TOKENS}},
            }
            chat = {"messages": [{"role": "user", "content": text}], **greedy}
            yield path, {"model": stack.MODEL, **bodies.get(path, chat), "stream": stream}


def generated(answer: str) -> list[str]:
    """The text and token ids anywhere in a body or in its events, in pieces that do not depend on how a stream was cut."""
    found: list[str] = []

    def collect(value: Any, key: str) -> None:
        if isinstance(value, dict):
            for name, inner in value.items():
                collect(inner, name)
        elif isinstance(value, list):
            for inner in value:
                collect(inner, key)
        elif key in ("text", "content", "delta", "token_ids") and value is not None:
            found.extend(value if isinstance(value, str) else [str(value)])

    events = [line[5:] for line in answer.splitlines() if line.startswith("data:") and "[DONE]" not in line]
    for document in events or [answer]:
        collect(json.loads(document), "")
    return found


def route(running: ExitStack, jar: Path, model: Path, prefiller: stack.Engine, decoder: stack.Engine, output: Path) -> None:
    config = output / "warmpath.yaml"
    workers = [{"address": prefiller.address, "role": "prefill"}, {"address": decoder.address}]
    routing = {"prefill_exchange": "direct", "remote_prefill_tokens": 1}
    models = {stack.MODEL: {"tokenizer": str(model), "template": str(stack.TEMPLATE)}}
    config.write_text(json.dumps({"workers": workers, "routing": routing, "models": models}))
    warmpath = running.enter_context(stack.start_warmpath(jar, config, output))
    running.enter_context(stack.start_envoy(jar, config, output))
    stack.await_routing(warmpath, [prefiller])
    warmpath.wait_until("both are healthy", lambda: stack.metric("warmpath_worker_healthy") == 2)


def send(address: str, path: str, body: dict[str, object]) -> list[str]:
    return generated(stack.fetch(address, path, json.dumps(body).encode()))


def verify_vllm(jar: Path, installed: Path, output: Path, verdicts: Verdicts) -> None:
    command = [*stack.vllm_serve(installed / "model"), *VLLM_FLAGS, "--chat-template", stack.TEMPLATE]
    with ExitStack() as running:

        def start(number: int, *flags: str) -> stack.Engine:
            environment = {"PYTHONPATH": str(installed / "nixl"), "VLLM_NIXL_SIDE_CHANNEL_PORT": str(5700 + number)}
            return running.enter_context(stack.Engine(number, [*command, *flags], output / f"vllm-{number}.log", environment))

        prefiller, decoder = (start(number, "--kv-transfer-config", json.dumps(NIXL)) for number in range(2))
        unsplit = start(2)
        for engine in (prefiller, decoder, unsplit):
            engine.wait_until_healthy()
        # An engine's first request is far slower than the rest, and would be given up.
        send(prefiller.address, "/v1/completions", {"prompt": "Hello", "max_tokens": 1})
        route(running, jar, installed / "model", prefiller, decoder, output)
        sent = list(requests("/inference/v1/generate"))
        for path, body in sent:
            ours, expected = send(stack.GATEWAY, path, body | OWN_FIELDS), send(unsplit.address, path, body)
            verdicts.require(bool(ours) and ours == expected, f"{path}, stream={body['stream']}: {''.join(ours)[:60]!r}")
        legs = stack.metric("warmpath_prefill_legs_total", result="ok")
        verdicts.require(legs == len(sent), f"{legs:.0f} of {len(sent)} prefill legs were handed over")
        moved = stack.metric("vllm:nixl_bytes_transferred_sum", decoder.address)
        fetched = stack.metric("vllm:external_prefix_cache_hits_total", decoder.address)
        verdicts.require(moved > 0 and fetched > 0, f"the decode worker fetched {fetched:.0f} tokens, in {moved / 1e6:.0f} MB")


def verify_sglang(jar: Path, installed: Path, output: Path, verdicts: Verdicts) -> None:
    with ExitStack() as running:

        def start(number: int, mode: str) -> stack.Engine:
            flags = f"--disaggregation-mode {mode} --disaggregation-transfer-backend nixl --disaggregation-bootstrap-port 9100"
            layout = cache_layouts.sglang(cache_layouts.BLOCK_TOKENS, more_flags=flags.split())
            return running.enter_context(layout.start(installed, output / mode, number))

        prefiller, decoder = start(0, "prefill"), start(1, "decode")
        for engine in (prefiller, decoder):
            engine.wait_until_healthy("/ready")
        route(running, jar, installed / "model", prefiller, decoder, output)
        sent = list(requests("/generate"))
        for path, body in sent:
            ours = "".join(send(stack.GATEWAY, path, body | OWN_FIELDS))
            verdicts.require(" a" * (OUTPUT_TOKENS - 1) in ours, f"{path}, stream={body['stream']}: {ours[:40]!r}")
        legs = stack.metric("warmpath_prefill_legs_total", result="ok")
        verdicts.require(legs == len(sent), f"{legs:.0f} of {len(sent)} prefill legs were answered")


def main(jar: str, installed: str, output: str, *engines: str) -> bool:
    verdicts = Verdicts()
    for engine in engines or ("vllm", "sglang"):
        folder = Path(output, engine).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        {"vllm": verify_vllm, "sglang": verify_sglang}[engine](Path(jar).resolve(), Path(installed).resolve(), folder, verdicts)
    print("", *verdicts.lines, sep="\n")
    return verdicts.passed


if __name__ == "__main__":
    sys.exit(0 if main(*sys.argv[1:]) else 1)
