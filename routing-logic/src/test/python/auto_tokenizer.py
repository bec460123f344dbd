"""Answers each line {"folder", "question", "texts"} with a line of what AutoTokenizer makes of each text."""

import functools
import importlib
import json
import sys
from typing import Any

transformers: Any = importlib.import_module("transformers")


@functools.lru_cache(maxsize=1)
def load(folder: str) -> Any:
    return transformers.AutoTokenizer.from_pretrained(folder, local_files_only=True)


def answer(tokenizer: Any, question: str, text: str) -> list[int]:
    backend = tokenizer.backend_tokenizer
    if question == "PRE_TOKEN_LENGTHS":
        return [len(piece) for piece, _ in backend.pre_tokenizer.pre_tokenize_str(text)]
    if question == "NORMAL_FORM":
        return [ord(character) for character in backend.normalizer.normalize_str(text)]
    return list(tokenizer.encode(text, add_special_tokens=question == "IDS_WITH_SPECIAL_TOKENS"))


for line in sys.stdin.buffer:
    request = json.loads(line)
    answers = [answer(load(request["folder"]), request["question"], text) for text in request["texts"]]
    print(json.dumps(answers), flush=True)
