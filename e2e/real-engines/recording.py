"""An engine's KV events beside the requests that caused them, in the form that the index's tests read."""

import gzip
import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import msgspec
import zmq

from stack import MODEL, Engine, fetch
from traffic import Exchange

END_OF_REPLAY = b"\xff" * 8


@dataclass(frozen=True)
class Batch:
    frames: list[bytes]
    published_at: float
    evicted_blocks: int
    stored_to: set[str]


def replay(engine: Engine, rank: int = 0) -> list[Batch]:
    """Everything that the engine has published since it started."""
    batches: list[Batch] = []
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.rcvtimeo, socket.linger = 30_000, 0
        socket.connect(f"tcp://127.0.0.1:{engine.replay_port + rank}")
        socket.send_multipart([b"", bytes(8)])
        while (frames := socket.recv_multipart()[1:])[-2] != END_OF_REPLAY:
            published_at, events, *_ = msgspec.msgpack.decode(frames[-1])
            evicted = sum(len(event["block_hashes"]) for event in events if event["type"] == "BlockRemoved")
            media = {event["medium"] for event in events if event["type"] == "BlockStored"}
            batches.append(Batch(frames, published_at, evicted, media))
    return batches


def write(path: Path, engine: Engine, lives: Sequence[Sequence[Batch]], exchanges: Sequence[Exchange]) -> None:
    """`lives` holds the batches of each of the engine's runs. A batch belongs to the last request sent before it."""
    served = [exchange for exchange in exchanges if exchange.worker == engine.address]
    ends = [exchange.sent_at for exchange in served[1:]] + [float("inf")]
    batches = [batch for life in lives for batch in life]
    restarts = [life[0] for life in lives[1:] if life]
    steps: list[dict[str, object]] = []
    for exchange, end in zip(served, ends):
        caused = [batch for batch in batches if exchange.sent_at <= batch.published_at < end]
        if caused and caused[0] in restarts:
            steps.append({"name": "restart", "messages": []})
        steps.append(_step(engine, exchange, caused))
    _write_lines(path, steps)


def write_bodies(path: Path, metrics: str, batches: Sequence[Batch], exchanges: Sequence[Exchange]) -> None:
    """One rank's batches, after a line with the server's metrics. It served the requests after which it stored a block."""
    gauges = [line for line in metrics.splitlines() if not re.match(r"#|\S*(_bucket|_created|_sum|_count){|http|python", line)]
    steps: list[dict[str, object]] = [{"metrics": "\n".join(gauges)}]
    starts = [0.0, *(exchange.sent_at for exchange in exchanges), float("inf")]
    for exchange, start, end in zip([None, *exchanges], starts, starts[1:]):
        caused = [batch for batch in batches if start <= batch.published_at < end]
        step: dict[str, object] = {"messages": [[frame.hex() for frame in batch.frames] for batch in caused]}
        if exchange and any("GPU" in batch.stored_to for batch in caused):
            step |= {"path": exchange.path, "body": exchange.body.decode(), "usage": asdict(exchange.reported)}
        steps.append(step)
    _write_lines(path, steps)


def _write_lines(path: Path, steps: Sequence[object]) -> None:
    lines = "".join(json.dumps(step, separators=(",", ":")) + "\n" for step in steps)
    path.write_bytes(gzip.compress(lines.encode(), mtime=0))


def _step(engine: Engine, exchange: Exchange, batches: Sequence[Batch]) -> dict[str, object]:
    rendered = json.loads(fetch(engine.address, exchange.path + "/render", exchange.body))
    token_ids = (rendered[0] if isinstance(rendered, list) else rendered)["token_ids"]
    salt = json.loads(exchange.body).get("cache_salt")
    return {
        "name": f"{exchange.path}, conversation {exchange.conversation}",
        "request": {"model": MODEL, "prompt": token_ids} | ({"cache_salt": salt} if salt else {}),
        "usage": {
            "prompt_tokens": exchange.reported.prompt,
            "prompt_tokens_details": {"cached_tokens": exchange.reported.cached},
        },
        "messages": [[frame.hex() for frame in batch.frames] for batch in batches],
    }
