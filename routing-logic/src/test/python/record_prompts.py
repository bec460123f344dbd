"""record_prompts.py vllm|sglang MODEL_DIR OUTPUT TEMPLATE...: records the prompts that an engine's own code makes.

Run it with a Python that has the engine installed. It needs no weights and opens no socket.
"""

import gzip
import json
import sys
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path

from api_shapes import BY_PATH
from conversation_shapes import Json

# Takes a path and a body, and returns the first sequence's ids. Raises if the engine refuses.
Renderer = Callable[[str, str], list[int]]


def cases(engine: str, model: str, template: str) -> Iterator[Json]:
    """What the engine makes of each request in `api_shapes.py`: a text and its ids, or an error."""
    render: Renderer = import_module(f"{engine}_front_end").renderer_for(model, template)
    tokenizer = import_module("transformers").AutoTokenizer.from_pretrained(model)
    for path, shapes in BY_PATH.items():
        for name, shape in shapes.items():
            body = json.dumps({"model": "m"} | shape)
            case: Json = {"template": Path(template).stem, "path": path, "name": name, "request": body}
            case["now"] = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
            try:
                ids = render(path, body)
                case |= {"text": tokenizer.decode(ids), "token_ids": ids}
            except Exception as error:
                case["error"] = " ".join(str(error).split())[:120]
            yield case


def main() -> None:
    engine, model, output, *templates = sys.argv[1:]
    with gzip.open(output, "wt", encoding="ascii") as lines:
        for template in templates:
            for case in cases(engine, model, template):
                print(json.dumps(case), file=lines)


if __name__ == "__main__":
    main()
