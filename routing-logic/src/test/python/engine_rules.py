"""What vLLM 0.32 and SGLang 1.0 pass to a chat template, restated without the Java code.

Only the request shapes in conversation_shapes.py are covered. A request that the engine refuses raises.
"""

import json
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from jinja2 import nodes
from transformers.utils.chat_template_utils import _compile_jinja_template

from conversation_shapes import Json

# Takes the template's source, the messages and further variables.
Render = Callable[[str, list[Json], Json], str]


@cache
def syntax_tree(source: str) -> nodes.Template:
    compile_template: Callable[[str], Any] = _compile_jinja_template
    tree: nodes.Template = compile_template(source).environment.parse(source)
    return tree


def path_of(node: nodes.Node | None) -> tuple[object, ...]:
    """The variable and keys that an expression reads, looking through filters, tests and slices."""
    match node:
        case nodes.Filter() | nodes.Test() | nodes.Getitem(arg=nodes.Slice()):
            return path_of(node.node)
        case nodes.Name():
            return (node.name,)
        case nodes.Getattr(node=nodes.Name() as owner):
            return (owner.name, node.attr)
        case nodes.Getitem(node=nodes.Name() as owner, arg=nodes.Const() as key):
            return (owner.name, key.value)
    return ()


@cache
def vllm_wants_parts(source: str) -> bool:
    tree = syntax_tree(source)
    loops = list(tree.find_all(nodes.For))
    lists: set[tuple[object, ...]] = {("messages",)}
    assignments = list(tree.find_all(nodes.Assign))
    for _ in assignments:
        lists |= {path_of(each.target) for each in assignments if path_of(each.node) in lists} - {()}
    contents = {(*path_of(loop.target), "content") for loop in loops if path_of(loop.iter) in lists}

    def content_parameters(macro: nodes.Macro) -> Iterator[str]:
        for call in tree.find_all(nodes.Call):
            if path_of(call.node) == (macro.name,):
                yield from (name.name for name, given in zip(macro.args, call.args) if path_of(given) in contents)
                yield from (keyword.key for keyword in call.kwargs if path_of(keyword.value) in contents)

    names = {id(loop): {"content"} for loop in loops}
    for macro in tree.find_all(nodes.Macro):
        names |= {id(loop): set(content_parameters(macro)) for loop in macro.find_all(nodes.For)}
    return any(
        path_of(loop.iter) in contents or (isinstance(loop.iter, nodes.Name) and loop.iter.name in names[id(loop)])
        for loop in loops
    )


def vllm_content(message: Json, wants_parts: bool) -> object:
    given = message["content"]
    parts = []
    for part in [{"type": "text", "text": given}] if isinstance(given, str) else given or []:
        if part["type"] == "image_url":
            parts.append({"type": "image"})
        elif message["role"] == "system" and part["text"].startswith("x-anthropic-billing-header"):
            parts += [{**part, "text": rest} for rest in part["text"].split("\n", 1)[1:] if rest]
        else:
            parts.append({**part, "text": part["text"]})
    if not wants_parts:
        return "\n".join(part["text"] for part in parts if part.get("text"))
    return "\n".join(part["text"] for part in parts) if message["role"] == "tool" else parts


def vllm_call(call: Json) -> Json:
    try:
        arguments = json.loads(call["function"]["arguments"])
    except ValueError:
        arguments = None
    function = {"arguments": arguments if isinstance(arguments, dict) else {}, "name": call["function"]["name"]}
    return {"id": call["id"], "function": function, "type": "function"}


def vllm_tool(tool: Json) -> Json:
    deferral = pick(tool, "defer_loading")
    function = {key: tool["function"].get(key) for key in ("name", "description", "parameters")}
    return {"type": "function", "function": function | pick(tool["function"], "strict") | deferral} | deferral


def vllm(request: Json, source: str, render: Render) -> list[str]:
    messages = []
    for given in request["messages"]:
        message = {"role": given["role"], "content": vllm_content(given, vllm_wants_parts(source))}
        if given.get("tool_calls"):
            message["tool_calls"] = [vllm_call(call) for call in given["tool_calls"]]
        for reasoning in pick(given, "reasoning_content", "reasoning").values():
            message["reasoning"] = message["reasoning_content"] = reasoning
        messages.append(message | pick(given, "tool_call_id", "name"))

    developers = [message for message in messages if message["role"] == "developer"]
    if re.search(r"""(["'])developer\1""", source):
        for message in developers:
            message["tools"] = None
    elif developers:
        for message in developers:
            message["role"] = "system"
        if any(message["role"] == "system" for message in messages[1:]):
            contents = [message["content"] for message in messages if message["role"] == "system"]
            texts = [each if isinstance(each, str) else "\n".join(part["text"] for part in each) for each in contents]
            others = [message for message in messages if message["role"] != "system"]
            messages = [{"role": "system", "content": "\n\n".join(filter(None, texts))}, *others]

    variables: Json = {"add_generation_prompt": True}
    if "reasoning_effort" in request:
        variables["enable_thinking"] = request["reasoning_effort"] != "none"
    if "tools" in request:
        variables["tools"] = [vllm_tool(tool) for tool in request["tools"]]
    keywords = request.get("chat_template_kwargs", {})
    variables |= pick(keywords, *keywords)
    variables |= pick(request, "add_generation_prompt", "continue_final_message", "documents", "reasoning_effort")
    return [render(source, messages, variables)]


@cache
def sglang_wants_parts(source: str) -> bool:
    iterated = {path_of(loop.iter) for loop in syntax_tree(source).find_all(nodes.For)}
    by_name = any((name, "content") in iterated for name in ("message", "msg", "m"))
    return by_name or re.search("image|audio|video|vision", source) is not None


def sglang_message(given: Json, wants_parts: bool) -> Json:
    message = {"role": given["role"], "content": "" if given["content"] is None else given["content"]}
    if given["role"] != "user":
        message |= pick(given, "tool_call_id", "name")
        for reasoning in pick(given, "reasoning", "reasoning_content").values():
            message["reasoning_content"] = reasoning
    if "tool_calls" in given:
        message["tool_calls"] = [sglang_call(call) for call in given["tool_calls"]]
    if isinstance(given["content"], list):
        parts = [
            {"type": "image"} if part["type"] == "image_url" else {"type": "text", "text": part["text"]}
            for part in given["content"]
        ]
        if wants_parts:
            del message["content"]
        joined = " ".join(part["text"] for part in parts if "text" in part)
        message["content"] = parts if wants_parts and given["role"] != "tool" else joined
    return message


def sglang_call(call: Json) -> Json:
    def within_64_bits(digits: str) -> float:
        return int(digits) if -(2**63) <= int(digits) < 2**64 else float(digits)

    arguments = json.loads(call["function"]["arguments"], parse_int=within_64_bits)
    function = {"name": call["function"]["name"], "arguments": {**arguments}}
    return {"id": call["id"], "index": None, "type": "function", "function": function}


TYPE_NAMES = {"dict": "object", "int32": "integer", "VARCHAR(20)": "string", "list[str]": "array", "str": "string", "text": "string"}


def sglang_tool(tool: Json) -> Json:
    def renamed(schema: Json) -> Json:
        match schema.get("type"):
            case str(name):
                schema["type"] = TYPE_NAMES.get(name, name)
            case list(names):
                schema["type"] = list(dict.fromkeys(TYPE_NAMES.get(name, name) for name in names))
        return schema

    known = ("name", "description", "parameters", "strict")
    function = {key: value for key, value in tool["function"].items() if key in known}
    function.setdefault("description", None)
    function["parameters"] = json.loads(json.dumps(function.get("parameters")), object_hook=renamed)
    deferral = pick(tool, "defer_loading")
    return {"type": "function", "function": function | deferral} | deferral


def sglang(request: Json, source: str, render: Render) -> list[str]:
    """The rendered text, then any text that is tokenized apart from it."""
    source = source.strip("\n").replace("\\n", "\n")
    messages = [sglang_message(given, sglang_wants_parts(source)) for given in request["messages"]]
    answer_start = []
    match messages[-1]:
        case {"role": "assistant", "content": str(content)} if request.get("continue_final_message"):
            answer_start = [content]
            messages.pop()
        case {"role": "assistant", "content": str(content)} as last if "reasoning_content" not in last:
            messages[-1] = {"role": "user", "content": content}

    variables = {"add_generation_prompt": True} | pick(request, "reasoning_effort")
    if "reasoning_effort" in request:
        variables["thinking"] = variables["enable_thinking"] = request["reasoning_effort"] != "none"
    variables |= request.get("chat_template_kwargs", {})

    tools = [sglang_tool(tool) for tool in request.get("tools", [])]
    match request.get("tool_choice"):
        case "none":
            tools = []
        case {"function": {"name": name}}:
            tools = [tool for tool in tools if tool["function"]["name"] == name]
    try:
        return [render(source, messages, variables | {"tools": tools or None}), *answer_start]
    except Exception:
        bare = [tool["function"] for tool in tools]
        return [render(source, messages, variables | {"tools": bare or None}), *answer_start]


def pick(source: Json, *keys: str) -> Json:
    return {key: source[key] for key in keys if source.get(key) is not None}
