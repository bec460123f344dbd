"""The processes under test. Ports are fixed, since they run in a network namespace of their own."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import sysconfig
import time
import urllib.request
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self

MODEL = "m"
GATEWAY = "127.0.0.1:10000"
STATUS = "127.0.0.1:9090"
TEMPLATE = Path(__file__).with_name("template.jinja").resolve()
PATIENCE_SECONDS = 600

ENGINE_ENVIRONMENT = {
    "VLLM_NO_USAGE_STATS": "1",
    "DO_NOT_TRACK": "1",
    "HF_HUB_OFFLINE": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "VLLM_CPU_OMP_THREADS_BIND": "nobind",
    "OMP_NUM_THREADS": "1",
    # Compiling the engines' modules anew would slow the start of each of their processes.
    "PYTHONDONTWRITEBYTECODE": "",
    "VLLM_ENABLE_RESPONSES_API_STORE": "1",
}
VLLM_FLAGS = """
    --dtype float32 --enforce-eager --max-num-seqs 4 --enable-prefix-caching --enable-prompt-tokens-details
    --enable-auto-tool-choice --tool-call-parser hermes
""".split()


def fetch(address: str, path: str, body: bytes | None = None) -> str:
    request = urllib.request.Request(f"http://{address}{path}", body, {"content-type": "application/json"})
    with urllib.request.urlopen(request, timeout=60) as response:
        return str(response.read().decode())


def answers(address: str, path: str) -> bool:
    try:
        fetch(address, path)
    except OSError:
        return False
    return True


def metric(name: str, address: str = STATUS, **labels: str) -> float:
    """The sum of those series, by default Warmpath's, that have this name and these labels."""
    return sum(
        float(line.rpartition(" ")[2])
        for line in fetch(address, "/metrics").splitlines()
        if line.startswith((name + "{", name + " ")) and all(f'{k}="{v}"' in line for k, v in labels.items())
    )


class Service:
    """A child process, in a process group of its own, that logs to a file."""

    def __init__(self, command: Sequence[str | Path], log: Path, environment: Mapping[str, str] = {}) -> None:
        self._command = command
        self._log = log
        self._environment = {**os.environ, **environment}
        self._process = self._spawn()

    def _spawn(self) -> subprocess.Popen[bytes]:
        with self._log.open("ab") as log:
            return subprocess.Popen(
                self._command, stdout=log, stderr=log, env=self._environment, start_new_session=True
            )

    def wait_until(self, what: str, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            if self._process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"Gave up waiting until {what}. See {self._log}")
            time.sleep(0.25)

    def restart(self) -> None:
        """As after a crash: the old process gets no chance to say anything."""
        self._kill()
        self._process = self._spawn()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._kill()

    def _kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()


def vllm_serve(model: Path) -> list[str | Path]:
    return [Path(sys.executable).with_name("vllm"), "serve", model, *VLLM_FLAGS]


class Engine(Service):
    """A vLLM or SGLang server. Its data-parallel ranks publish on the ports that follow its own."""

    def __init__(
        self, number: int, command: Sequence[str | Path], log: Path, environment: Mapping[str, str] = {}
    ) -> None:
        port = 8000 + number
        self.address = f"127.0.0.1:{port}"
        self.event_port = 5500 + 10 * number
        self.replay_port = 5600 + 10 * number
        events = ({"enable_kv_cache_events": True} if "serve" in command else {}) | {
            "publisher": "zmq",
            "endpoint": f"tcp://*:{self.event_port}",
            "replay_endpoint": f"tcp://*:{self.replay_port}",
            "topic": "kv",
        }
        flags = ["--served-model-name", MODEL, "--host", "127.0.0.1", "--port", str(port)]
        super().__init__(
            [*command, *flags, "--kv-events-config", json.dumps(events)], log, {**ENGINE_ENVIRONMENT, **environment}
        )

    def wait_until_healthy(self, path: str = "/health") -> None:
        self.wait_until(f"the engine answers at {self.address}", lambda: answers(self.address, path))

    def is_followed(self, ranks: int) -> bool:
        """Whether Warmpath holds it healthy and receives its events."""
        workers = [self.address] if ranks == 1 else [f"{self.address}@{rank}" for rank in range(ranks)]
        return all(metric(f"warmpath_worker_{state}", worker=w) for w in workers for state in ("healthy", "events_connected"))


def write_config(engines: Sequence[Engine], model: Path, output: Path) -> Path:
    config = {
        # No port is given, since the engines name their own.
        "workers": [engine.address for engine in engines],
        "models": {MODEL: {"tokenizer": str(model), "template": str(TEMPLATE)}},
        "routing": {"decision_headers": True},
    }
    path = output / "warmpath.yaml"
    path.write_text(json.dumps(config, indent=2))
    return path


def start_warmpath(jar: Path, config: Path, output: Path) -> Service:
    return Service(["java", "-jar", jar, "serve", "--config", config], output / "warmpath.log")


def start_envoy(jar: Path, config: Path, output: Path) -> Service:
    bootstrap = output / "envoy.yaml"
    bootstrap.write_bytes(
        subprocess.check_output(["java", "-jar", jar, "envoy-config", "--config", config, "--listen", GATEWAY])
    )
    binary = Path(sysconfig.get_path("platlib"), "envoy", "_bin", "envoy")
    return Service([binary, "--config-path", bootstrap, "--disable-hot-restart"], output / "envoy.log")


def gateway_asks_warmpath() -> bool:
    """Sends a request that Warmpath counts and every engine refuses, so that no cache changes."""
    if not answers(STATUS, "/ready"):
        return False
    before = metric("warmpath_requests_total")
    with contextlib.suppress(OSError):
        fetch(GATEWAY, "/v1/completions", b"{")
    return metric("warmpath_requests_total") > before


def await_routing(warmpath: Service, engines: Sequence[Engine], ranks: int = 1) -> None:
    warmpath.wait_until("Envoy asks Warmpath", gateway_asks_warmpath)
    warmpath.wait_until("Warmpath follows every engine", lambda: all(engine.is_followed(ranks) for engine in engines))
