"""Renders templates with Jinja as transformers sets it up, for the template engine's tests.

Reads one JSON job from standard input: {"now": ISO time, "groups": [{"templates": [...], "inputs": [...]}]}.
Prints a JSON line, {"text": ...} or {"error": ...}, for each template of a group with each of its inputs.
"""

import json
import sys
import warnings
from collections.abc import Callable, Iterator
from datetime import datetime
from importlib import import_module
from types import SimpleNamespace
from unittest.mock import patch

from jinja2 import Template


def outcomes(
    compile_template: Callable[[str], Template], source: str, inputs: list[dict[str, object]]
) -> Iterator[dict[str, str]]:
    try:
        template = compile_template(source)
    except Exception as error:
        yield from [{"error": repr(error)}] * len(inputs)
        return
    for variables in inputs:
        try:
            yield {"text": template.render(**variables)}
        except Exception as error:
            yield {"error": repr(error)}


def main() -> None:
    warnings.simplefilter("ignore")
    job = json.load(sys.stdin.buffer)
    setup = import_module("transformers.utils.chat_template_utils")
    with patch.object(setup, "datetime", SimpleNamespace(now=lambda: datetime.fromisoformat(job["now"]))):
        for group in job["groups"]:
            for source in group["templates"]:
                for outcome in outcomes(setup._compile_jinja_template, source, group["inputs"]):
                    print(json.dumps(outcome))


if __name__ == "__main__":
    main()
