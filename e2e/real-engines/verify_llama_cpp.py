"""verify_llama_cpp.py JAR LLAMA_SERVER OUTPUT_FOLDER: two llama-server processes keep their conversations behind Warmpath."""

import json
import random
import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

import openai
from openai.types.chat import ChatCompletionMessageParam

import stack
import tiny_model
from verdicts import Verdicts

ADDRESSES = ["127.0.0.1:8100", "127.0.0.1:8101"]
CONVERSATIONS = 6
TURNS = 4


def converse(verdicts: Verdicts) -> None:
    client = openai.OpenAI(base_url=f"http://{stack.GATEWAY}/v1", api_key="none", max_retries=0)
    draw = random.Random(1)
    histories: dict[int, list[ChatCompletionMessageParam]] = defaultdict(list)
    workers: dict[int, set[str]] = defaultdict(set)
    lengths: dict[int, int] = {}
    hits = 0
    for _ in range(TURNS):
        for number in draw.sample(range(CONVERSATIONS), CONVERSATIONS):
            histories[number].append({"role": "user", "content": draw.randbytes(200).hex()})
            raw = client.chat.completions.with_raw_response.create(
                model=stack.MODEL, messages=histories[number], max_tokens=2, temperature=0
            )
            answer = raw.parse()
            assert answer.usage and answer.usage.prompt_tokens_details
            histories[number].append({"role": "assistant", "content": answer.choices[0].message.content})
            workers[number].add(raw.headers["x-warmpath-worker"])
            hits += number in lengths and (answer.usage.prompt_tokens_details.cached_tokens or 0) >= 0.9 * lengths[number]
            lengths[number] = answer.usage.prompt_tokens
    kept = sum(len(used) == 1 for used in workers.values())
    later = CONVERSATIONS * (TURNS - 1)
    verdicts.require(kept == CONVERSATIONS, f"{kept} of {CONVERSATIONS} conversations stayed on one server")
    verdicts.require(len(set().union(*workers.values())) == len(ADDRESSES), "both servers were used")
    verdicts.require(hits == later, f"llama.cpp had the last turn cached for {hits} of {later} later turns")


def main(jar: Path, llama_server: Path, output: Path) -> bool:
    verdicts = Verdicts()
    model = tiny_model.write(output / "tiny.gguf")
    config = output / "llama-cpp.yaml"
    config.write_text(json.dumps({"workers": ADDRESSES, "routing": {"decision_headers": True}}))
    with ExitStack() as running:
        for address, flags in zip(ADDRESSES, [["--metrics"], []]):
            port = address.partition(":")[2]
            command: list[str | Path] = [llama_server, "--model", model, "--alias", stack.MODEL, "--port", port, *flags]
            server = running.enter_context(stack.Service([*command, "--threads", "1"], output / f"llama-cpp-{port}.log"))
            server.wait_until(f"llama.cpp answers at {address}", lambda: stack.answers(address, "/health"))
        check = subprocess.run(["java", "-jar", jar, "check", "--config", config, "--live"], capture_output=True, text=True)
        print(check.stdout)
        verdicts.require(check.returncode == 0, f"warmpath check exited with status {check.returncode}")
        verdicts.require("unknown engine" in check.stdout and "vLLM" not in check.stdout, "check does not take it for vLLM")
        warmpath = running.enter_context(stack.start_warmpath(jar, config, output))
        running.enter_context(stack.start_envoy(jar, config, output))
        warmpath.wait_until("Envoy asks Warmpath", stack.gateway_asks_warmpath)
        converse(verdicts)
    print(*verdicts.lines, sep="\n")
    return verdicts.passed


if __name__ == "__main__":
    sys.exit(0 if main(*(Path(argument).resolve() for argument in sys.argv[1:])) else 1)
