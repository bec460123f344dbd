"""Seeded conversations with tools and reasoning, as each API would carry them."""

import json
import random
import string
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

WORDS = [
    *"the file is here and it's fine so read 12345 of them / café 世界 🙂 <b> a[i] {x}".split(),
    *["\n", "\n\n", "  ", "\t", '"q"', "\\", ".\r\n", "<|end|>", "<|start|>x", "[INST]", "</s>", "<think>", "<SPECIAL_999>"],
]


@dataclass
class Call:
    id: str
    name: str
    arguments: Json
    result: str


@dataclass
class Turn:
    """A user's message, and the assistant's steps in answer to it: each has reasoning, text and calls."""

    parts: list[str]
    steps: list[tuple[str, str, list[Call]]] = field(default_factory=list)


class Conversation:
    def __init__(self, seed: int, reasons: bool) -> None:
        self.draw = random.Random(seed)
        self.system = self.texts() if self.chance(0.7) else []
        self.tools = [self.tool(number) for number in range(self.draw.choice([0, 1, 3]))]
        self.effort = self.draw.choice([None, None, None, "low", "high", "none", "max"])
        self.turns = [Turn(self.texts()) for _ in range(self.draw.randint(1, 3))]
        for turn in self.turns:
            for _ in range(self.draw.randint(0, 2) if self.tools else 0):
                calls = [self.call() for _ in range(self.draw.randint(1, 3))]
                turn.steps.append((self.maybe(reasons), self.maybe(self.chance(0.5)), calls))
            if turn is not self.turns[-1]:
                turn.steps.append((self.maybe(reasons), self.text(), []))

    def chance(self, share: float) -> bool:
        return self.draw.random() < share

    def text(self) -> str:
        return "Now " + " ".join(self.draw.choices(WORDS, k=self.draw.randint(1, 8))) + self.draw.choice(["", "", " "])

    def texts(self) -> list[str]:
        return [self.text() for _ in range(self.draw.choice([1, 1, 2]))]

    def maybe(self, allowed: bool) -> str:
        return self.text() if allowed and self.chance(0.6) else ""

    def schema(self, depth: int) -> Json:
        shapes: list[Json] = [
            {"type": "string"},
            {"type": "string", "default": "x y"},
            {"type": "string", "enum": ["a", "b"], "default": "a"},
            {"type": "integer", "default": 3},
            {"type": "number", "default": 0.5, "nullable": True},
            {"type": "boolean", "title": "Flag"},
            {"type": ["integer", "null"], "default": None},
            {"type": "array"},
            {"anyOf": [{"type": "string"}, {"type": "null"}], "examples": ["one"]},
        ]
        if depth < 2:
            shapes += [
                {"type": "array", "items": self.schema(depth + 1)},
                {"oneOf": [self.schema(depth + 1), self.schema(depth + 1)]},
                self.object(depth + 1),
            ]
        return self.draw.choice(shapes) | ({"description": self.text()} if self.chance(0.5) else {})

    def object(self, depth: int) -> Json:
        properties = {name: self.schema(depth) for name in self.draw.sample(["path", "n", "mode"], self.draw.randint(0, 3))}
        return {"type": "object", "properties": properties, "required": list(properties)[:1]}

    def tool(self, number: int) -> Json:
        return {"name": f"run_{number}", "description": self.text(), "parameters": self.object(0)}

    def call(self) -> Call:
        values: list[Any] = [self.text(), 7, 1.5, True, None, ["é", 1], {"k": "v"}]
        arguments = {name: self.draw.choice(values) for name in ["path", "n"][: self.draw.randint(0, 2)]}
        name = self.draw.choice(self.tools)["name"]
        result = self.draw.choice([self.text(), self.text(), '{"ok":true}', "12"])
        return Call("call_" + "".join(self.draw.choices(string.ascii_letters, k=12)), name, arguments, result)

    def content(self, parts: list[str], kind: str) -> str | list[Json]:
        return parts[0] if len(parts) == 1 and self.chance(0.7) else [{"type": kind, "text": part} for part in parts]

    def shuffled(self, calls: list[Call]) -> list[Call]:
        return self.draw.sample(calls, len(calls))

    def completion(self) -> Json:
        return {"prompt": self.text()}

    def chat(self) -> Json:
        role = self.draw.choice(["system", "system", "developer"])
        messages: list[Json] = [{"role": role, "content": self.content(self.system, "text")}] if self.system else []
        for turn in self.turns:
            if self.chance(0.15):
                messages.append({"role": self.draw.choice(["user", "system"]), "content": self.text()})
            messages.append({"role": "user", "content": self.content(turn.parts, "text")})
            for reasoning, text, calls in turn.steps:
                functions = [
                    {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": json.dumps(c.arguments)}}
                    for c in calls
                ]
                optional = {self.draw.choice(["reasoning", "reasoning_content"]): reasoning, "tool_calls": functions}
                messages.append({"role": "assistant", "content": text or None} | {k: v for k, v in optional.items() if v})
                messages += [{"role": "tool", "tool_call_id": c.id, "content": c.result} for c in self.shuffled(calls)]
        optional_fields = {
            "tools": [{"type": "function", "function": tool} for tool in self.tools],
            "reasoning_effort": self.effort,
            "chat_template_kwargs": self.draw.choice([None, None, None, {"thinking": True}, {"thinking": False}]),
        }
        return {"messages": messages} | {name: value for name, value in optional_fields.items() if value}

    def responses(self) -> Json:
        items: list[Json] = []
        if self.chance(0.2):
            items.append({"type": "message", "role": "developer", "content": self.content(self.texts(), "input_text")})
        for turn in self.turns:
            items.append({"type": "message", "role": "user", "content": self.content(turn.parts, "input_text")})
            for reasoning, text, calls in turn.steps:
                if reasoning:
                    thought = {"type": "reasoning_text", "text": reasoning}
                    items.append({"type": "reasoning", "id": "rs_1", "summary": [], "content": [thought]})
                if text:
                    items.append({"type": "message", "role": "assistant", "content": self.content([text], "output_text")})
                items += [
                    {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": json.dumps(c.arguments)}
                    for c in calls
                ]
                items += [{"type": "function_call_output", "call_id": c.id, "output": c.result} for c in self.shuffled(calls)]
        optional_fields = {
            "instructions": "".join(self.system),
            "tools": [{"type": "function", "strict": False, **tool} for tool in self.tools],
            "reasoning": self.effort and {"effort": self.effort},
        }
        return {"input": items, "store": False} | {name: value for name, value in optional_fields.items() if value}

    def messages(self) -> Json:
        messages: list[Json] = []
        for turn in self.turns:
            messages.append({"role": "user", "content": self.content(turn.parts, "text")})
            if self.chance(0.15):
                messages.append({"role": "system", "content": self.text()})
            for reasoning, text, calls in turn.steps:
                blocks: list[Json] = [{"type": "thinking", "thinking": reasoning, "signature": "s"}] if reasoning else []
                blocks += [{"type": "text", "text": text}] if text else []
                blocks += [{"type": "tool_use", "id": c.id, "name": c.name, "input": c.arguments} for c in calls]
                messages.append({"role": "assistant", "content": blocks})
                results = [{"type": "tool_result", "tool_use_id": c.id, "content": c.result} for c in self.shuffled(calls)]
                messages += [{"role": "user", "content": results}] if results else []
        billing = [f"x-anthropic-billing-header: cch={self.draw.randrange(10**5)};"] if self.chance(0.5) else []
        optional_fields = {
            "system": [{"type": "text", "text": part, "cache_control": {"type": "ephemeral"}} for part in billing + self.system],
            "tools": [{"name": t["name"], "description": t["description"], "input_schema": t["parameters"]} for t in self.tools],
            "thinking": self.effort == "none" and {"type": "disabled"},
            "output_config": self.effort not in (None, "none") and {"effort": self.effort},
        }
        return {"messages": messages, "max_tokens": 16} | {name: value for name, value in optional_fields.items() if value}
