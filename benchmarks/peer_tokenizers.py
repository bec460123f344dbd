"""Times PyPI's tokenizers as ColdTokenizing times ours. Arguments: a tokenizer.json, then text files."""

import importlib
import statistics
import sys
import time
from collections.abc import Callable, Sized
from pathlib import Path

DOCUMENT_CHARACTERS = 50_000
ROUNDS = 3

Encoder = Callable[[str], Sized]


def load(library: str, file: str) -> Encoder:
    tokenizer = importlib.import_module(library).Tokenizer
    loaded = tokenizer(file) if library == "gigatoken" else tokenizer.from_file(file)
    encode: Encoder = (loaded.compile() if library == "tokenizers" else loaded).encode
    return encode


def measure(library: str, tokenizer: str, file: Path) -> None:
    text = file.read_bytes().decode()
    starts = range(0, len(text) - DOCUMENT_CHARACTERS + 1, DOCUMENT_CHARACTERS)
    documents = [text[start : start + DOCUMENT_CHARACTERS] for start in starts]
    seen, timed = documents[: len(documents) // 2], documents[len(documents) // 2 :]
    size = sum(len(document.encode()) for document in timed)
    speeds = []
    for _ in range(ROUNDS):
        encode = load(library, tokenizer)
        for document in seen:
            encode(document)
        start = time.perf_counter()
        tokens = sum(len(encode(document)) for document in timed)
        speeds.append(size / 1e6 / (time.perf_counter() - start))
    print(f"{library} {file.name}: {statistics.median(speeds):.1f} MB/s, {tokens} tokens")


if __name__ == "__main__":
    for name in sys.argv[2:]:
        for peer in ("tokenizers", "fastokens", "gigatoken"):
            measure(peer, sys.argv[1], Path(name))
