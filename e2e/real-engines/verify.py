"""verify.py JAR MODEL_FOLDER OUTPUT_FOLDER: compares Warmpath's predictions with two real vLLM servers' own counts."""

import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import recording
import stack
from conversations import OUTPUT_TOKENS, Clients
from stack import MODEL, Engine, Service
from traffic import Exchange, Traffic
from verdicts import Verdicts, judge_hits, judge_prompts, judge_self_check

SEED = 1
FIRST_REQUESTS = 80
REQUESTS_AFTER_ENGINE_RESTART = 80
REQUESTS_AFTER_WARMPATH_RESTART = 40
STORED_RESPONSES = 4
# The cache is tiny, so that a few short conversations cause evictions.
ENGINE_FLAGS = """
    --max-model-len 768 --block-size 32 --num-gpu-blocks-override 28 --kv-cache-memory-bytes 200000000 --enable-scale-out
""".split()


def judge_restart(engine: Engine, before: Sequence[Exchange], after: Sequence[Exchange], verdicts: Verdicts) -> None:
    """Stale blocks would show only when a conversation that the engine once held comes back."""
    held = {exchange.conversation for exchange in before if exchange.worker == engine.address}
    returned = held & {exchange.conversation for exchange in after}
    served = sum(exchange.worker == engine.address for exchange in after)
    verdicts.require(bool(returned), f"{len(returned)} conversations went on after their engine was killed")
    verdicts.require(served > 0, f"the restarted engine served {served} of the next {len(after)} requests")


def judge_stored_responses(clients: Clients, verdicts: Verdicts) -> None:
    """The engine that does not hold a response answers 404, which the client raises."""
    responses = clients.openai.responses
    returned = 0
    for number in range(STORED_RESPONSES):
        first = responses.create(model=MODEL, input=f"Count from {number}.", max_output_tokens=OUTPUT_TOKENS)
        holder = clients.last.headers["x-warmpath-worker"]
        responses.retrieve(first.id)
        responses.create(model=MODEL, input="Go on.", previous_response_id=first.id, max_output_tokens=OUTPUT_TOKENS)
        returned += clients.last.headers["x-warmpath-worker"] == holder
    verdicts.require(returned == STORED_RESPONSES, f"{returned} of {STORED_RESPONSES} stored responses were continued")


def exercise(engines: Sequence[Engine], warmpath: Service, output: Path, verdicts: Verdicts) -> None:
    clients = Clients()
    traffic = Traffic(clients, SEED)
    stack.await_routing(warmpath, engines)
    print("Counts are shown as predicted/reported.", flush=True)
    before = traffic.send(FIRST_REQUESTS)

    print("Killing and restarting an engine", flush=True)
    victim = engines[0]
    first_life = recording.replay(victim)
    victim.restart()
    victim.wait_until_healthy()
    stack.await_routing(warmpath, engines)
    judge_restart(victim, before, traffic.send(REQUESTS_AFTER_ENGINE_RESTART), verdicts)
    judge_self_check(verdicts)

    print("Killing and restarting Warmpath", flush=True)
    warmpath.restart()
    stack.await_routing(warmpath, engines)
    traffic.send(REQUESTS_AFTER_WARMPATH_RESTART)

    judge_prompts(traffic.exchanges, verdicts)
    judge_hits(traffic.exchanges, verdicts)
    lives = [first_life, *(recording.replay(engine) for engine in engines)]
    evicted = [sum(batch.evicted_blocks for batch in life) for life in lives]
    verdicts.require(all(evicted), f"blocks evicted by each run of an engine: {evicted}")
    recording.write(output / "events.jsonl.gz", victim, lives[:2], traffic.exchanges)
    judge_stored_responses(clients, verdicts)


def main(jar: Path, model: Path, output: Path) -> bool:
    verdicts = Verdicts()
    with ExitStack() as running:
        print(f"Starting two vLLM servers. Logs are in {output}", flush=True)
        command = [*stack.vllm_serve(model), *ENGINE_FLAGS, "--chat-template", stack.TEMPLATE]
        engines = [running.enter_context(Engine(n, command, output / f"vllm-{n}.log")) for n in range(2)]
        for engine in engines:
            engine.wait_until_healthy()
        config = stack.write_config(engines, model, output)
        check = subprocess.run(["java", "-jar", jar, "check", "--config", config, "--live"])
        verdicts.require(check.returncode == 0, f"warmpath check exited with status {check.returncode}")
        warmpath = running.enter_context(stack.start_warmpath(jar, config, output))
        running.enter_context(stack.start_envoy(jar, config, output))
        exercise(engines, warmpath, output, verdicts)
    print("", *verdicts.lines, sep="\n")
    return verdicts.passed


if __name__ == "__main__":
    sys.exit(0 if main(*(Path(argument).resolve() for argument in sys.argv[1:])) else 1)
