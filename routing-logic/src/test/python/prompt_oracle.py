"""prompt_oracle.py TOKENIZER_DIR TEMPLATE_DIR NOW: prints the prompt of every template, engine and shape.

Each line has `template`, `engine`, `name` and `request` (as JSON text), then `text` and `token_ids`, or `error`.
"""

import json
import sys
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import transformers
from transformers.utils import chat_template_utils

import engine_rules
from conversation_shapes import SHAPES, Json


def print_cases(tokenizer: Any, templates: Path) -> None:
    def render(source: str, messages: list[Json], variables: Json) -> str:
        if variables.get("continue_final_message") and variables["add_generation_prompt"]:
            raise ValueError("cannot both continue the final message and start a new one")
        text: str = tokenizer.apply_chat_template(messages, chat_template=source, tokenize=False, **variables)
        return text

    for template in sorted(templates.glob("*.jinja")):
        source = template.read_text(encoding="utf-8")
        for engine, rules in (("vllm", engine_rules.vllm), ("sglang", engine_rules.sglang)):
            for name, request in SHAPES.items():
                case: Json = {"template": template.stem, "engine": engine, "name": name, "request": json.dumps(request)}
                try:
                    texts = rules(json.loads(case["request"]), source, render)
                    ids = [token for text in texts for token in tokenizer.encode(text, add_special_tokens=False)]
                    case |= {"text": "".join(texts), "token_ids": ids}
                except Exception as error:
                    case["error"] = f"{type(error).__name__}: {error}"
                print(json.dumps(case))


def main() -> None:
    folder, templates, instant = sys.argv[1:]
    loader: Any = transformers.AutoTokenizer
    clock = SimpleNamespace(now=lambda: datetime.fromisoformat(instant.removesuffix("Z")))
    # The engines require a transformers older than 5.20, which passes messages on as they are.
    with (
        mock.patch.object(chat_template_utils, "datetime", clock),
        mock.patch.object(chat_template_utils, "_alias_reasoning_fields", list),
        mock.patch("transformers.tokenization_utils_base._normalize_chat_messages", list),
    ):
        print_cases(loader.from_pretrained(folder), Path(templates))


if __name__ == "__main__":
    main()
