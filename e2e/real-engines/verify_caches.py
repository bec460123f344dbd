"""verify_caches.py JAR INSTALL_FOLDER OUTPUT_FOLDER [LAYOUT...]: compares Warmpath's predictions with the counts of vLLM's and
SGLang's own servers, on each kind of cache. Only their forward pass is faked.
"""

import json
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import recording
import stack
from cache_layouts import BLOCK_TOKENS, LAYOUTS, Layout
from coding_agents import ClaudeCode, Codex
from conversations import Clients, Conversation, Generate
from traffic import KINDS, Traffic
from verdicts import Verdicts, judge_hits, judge_prompts, judge_self_check

SEED = 3
REQUESTS = 120


def exercise(layout: Layout, engine: stack.Engine, record: Path, verdicts: Verdicts) -> None:
    kinds: list[type[Conversation]] = [*KINDS, ClaudeCode, Codex, *([Generate] if layout.engine == "sglang" else [])]
    exchanges = Traffic(Clients(), SEED, kinds).send(REQUESTS)
    ranks = [recording.replay(engine, rank) for rank in range(layout.ranks)]
    # vLLM chooses the rank of these itself.
    pinned = [each for each in exchanges if not (layout.engine == "vllm" and layout.ranks > 1 and each.path == "/v1/responses")]
    recording.write_bodies(record, stack.fetch(engine.address, "/metrics"), ranks[0], exchanges)

    judge_prompts(exchanges, verdicts)
    judge_hits(pinned, verdicts, BLOCK_TOKENS, 0.99 if layout.predictable else 0.95)
    judge_self_check(verdicts)
    evicted = [sum(batch.evicted_blocks for batch in batches) for batches in ranks]
    verdicts.require(all(evicted), f"blocks evicted by each rank: {evicted}")
    verdicts.require(exchanges[-1].mode == "events", f"it ended in {exchanges[-1].mode} mode")
    if layout.offloads:
        media = {medium for batch in ranks[0] for medium in batch.stored_to}
        verdicts.require(len(media) > 1, f"blocks were stored to {sorted(media)}")
        loaded = stack.metric("vllm:external_prefix_cache_hits_total", engine.address)
        loaded += stack.metric("sglang:cached_tokens_total", engine.address, cache_source="host")
        verdicts.require(loaded > 0, f"{loaded:.0f} tokens were loaded from CPU memory")


def verify(name: str, jar: Path, installed: Path, output: Path) -> Verdicts:
    verdicts, layout, folder = Verdicts(), LAYOUTS[name], output / name
    with ExitStack() as running:
        engine = running.enter_context(layout.start(installed, folder))
        engine.wait_until_healthy("/ready" if layout.engine == "sglang" else "/health")
        # The engine is left to name its tokenizer, its ranks and their ports.
        config = folder / "warmpath.yaml"
        config.write_text(json.dumps({"workers": [engine.address], "routing": {"decision_headers": True}}))
        check = subprocess.run(["java", "-jar", jar, "check", "--config", config, "--live"])
        verdicts.require(check.returncode == 0, f"warmpath check exited with status {check.returncode}")
        warmpath = running.enter_context(stack.start_warmpath(jar, config, folder))
        running.enter_context(stack.start_envoy(jar, config, folder))
        stack.await_routing(warmpath, [engine], layout.ranks)
        exercise(layout, engine, output / f"{name}.jsonl.gz", verdicts)
    return verdicts


def main(jar: str, installed: str, output: str, *names: str) -> bool:
    paths = [Path(argument).resolve() for argument in (jar, installed, output)]
    results = {name: verify(name, *paths) for name in names or LAYOUTS}
    for name, verdicts in results.items():
        print("", name, *verdicts.lines, sep="\n")
    return all(verdicts.passed for verdicts in results.values())


if __name__ == "__main__":
    sys.exit(0 if main(*sys.argv[1:]) else 1)
