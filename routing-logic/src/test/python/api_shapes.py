"""Requests for each API whose prompts are recorded from the engines' own code. Model-written."""

from conversation_shapes import (
    AGAIN,
    ANSWER,
    ASK,
    HEAT,
    HEATED,
    LOOSE,
    OVEN,
    PLAIN_SHAPES,
    SYSTEM,
    Json,
    call,
    calling,
    chat,
    say,
    text,
    tool,
)

SCHEMA = OVEN["function"]["parameters"]
NESTED_DEFINITIONS = {
    "type": "object",
    "properties": {
        "loaf": {
            "$defs": {"Unused": {"type": "null"}, "Grain": {"type": "string"}, "Loaf": {"$ref": "#/$defs/Grain"}},
            "$ref": "#/$defs/Loaf",
        }
    },
}
CLIENT_ECHO: Json = {"refusal": None, "annotations": [], "audio": None, "function_call": None, "tool_calls": None}

CHAT = {name: request for name, request in PLAIN_SHAPES.items() if name != "images"} | {
    "stop as a string": chat(ASK, stop="\n", stream=False),
    "answer as the client echoes it": chat(ASK, ANSWER | CLIENT_ECHO, AGAIN),
    "streamed call as the client echoes it": chat(ASK, calling({"index": 0} | HEAT, content=None), HEATED),
    "call without content": chat(ASK, {"role": "assistant", "tool_calls": [HEAT]}, HEATED),
    "call without arguments": chat(ASK, calling(call("c", "oven", "")), HEATED),
    "thinking part": chat(ASK, say("assistant", [{"type": "thinking", "thinking": "Slow."}, text("Two.")]), AGAIN),
    "refusal part": chat(ASK, say("assistant", [{"type": "refusal", "refusal": "No."}]), AGAIN),
    "both spellings of reasoning": chat(ASK, ANSWER | {"reasoning": "A.", "reasoning_content": "B."}, AGAIN),
    "empty reasoning": chat(ASK, ANSWER | {"reasoning_content": ""}, AGAIN),
    "function role": chat(ASK, say("function", "hot", name="oven")),
    "empty tool list": chat(ASK, tools=[]),
    "tool required": chat(ASK, tools=[OVEN], tool_choice="required"),
    "lax tool": chat(ASK, tools=[tool(strict=False, name="ping", parameters={})]),
    "nested definitions": chat(ASK, tools=[tool(name="bake", parameters=NESTED_DEFINITIONS)]),
    "own keyword": chat(ASK, chat_template_kwargs={"house": ["rye", 1.0]}),
    "effort as a keyword": chat(ASK, chat_template_kwargs={"reasoning_effort": "low"}),
    "effort twice": chat(ASK, reasoning_effort="high", chat_template_kwargs={"reasoning_effort": "low"}),
    "reasoning object": chat(ASK, reasoning={"effort": "high"}),
    "thinking object": chat(ASK, thinking={"type": "disabled"}),
    "json answer": chat(ASK, response_format={"type": "json_schema", "json_schema": {"name": "a", "schema": SCHEMA}}),
    "truncated": chat(SYSTEM, ASK, truncate_prompt_tokens=9),
}

COMPLETIONS: dict[str, Json] = {
    "text": {"prompt": "Rye proofs for<|im_end|> two hours."},
    "texts": {"prompt": ["Rye proofs", "Spelt"]},
    "ids": {"prompt": [1, 500, 7]},
    "id lists": {"prompt": [[9, 8], [7]]},
    "truncated": {"prompt": "One two three four five", "truncate_prompt_tokens": 2},
    "truncated on the right": {"prompt": "One two three", "truncate_prompt_tokens": 2, "truncation_side": "right"},
    "truncated ids": {"prompt": [100, 200, 300], "truncate_prompt_tokens": 2},
    "no prompt": {},
    "a number": {"prompt": 7},
}


def item(kind: str, **fields: object) -> Json:
    return {"type": kind, **fields}


def answered(*texts: str, **more: object) -> Json:
    parts = [item("output_text", text=each, annotations=[]) for each in texts]
    return item("message", id="msg_1", role="assistant", content=parts, status="completed") | more


def responses(*items: Json, **more: object) -> Json:
    return {"input": list(items), **more}


FLAT_OVEN = item("function", **OVEN["function"])
CALL = item("function_call", call_id="c1", name="oven", arguments='{"z":230,"a":"top"}')
OUTPUT = item("function_call_output", call_id="c1", output="hot")
THOUGHT = item("reasoning", id="rs_1", summary=[], content=[item("reasoning_text", text="Heat first.")])
SUMMARY = item("reasoning", id="rs_2", summary=[item("summary_text", text=each) for each in ("One.", "Two.")])
TYPED = [item("input_text", text="Rye"), item("input_text", text="now?")]
PATCH = item("custom", name="patch", description="Edits.")
GRAMMAR = item("grammar", syntax="lark", definition="start: /.+/")

RESPONSES: dict[str, Json] = {
    "string": {"input": "Rye?"},
    "instructions": {"instructions": "Bake.", "input": "Rye?"},
    "turns": responses(SYSTEM, ASK, ANSWER, AGAIN),
    "instructions and system": responses(SYSTEM, ASK, instructions="Bake."),
    "developer": responses(say("developer", TYPED), ASK, instructions="Bake."),
    "later developer": responses(ASK, ANSWER, say("developer", "Use grams."), AGAIN),
    "typed parts": responses(item("message", role="user", content=TYPED)),
    "earlier output": responses(ASK, answered("Two hours."), AGAIN),
    "output in two parts": responses(ASK, answered("Two", "hours."), AGAIN),
    "output without ids": responses(ASK, say("assistant", [item("output_text", text="Two.")]), AGAIN),
    "two answers": responses(ASK, ANSWER, ANSWER, AGAIN),
    "phases": responses(ASK, answered("On it.", phase="commentary"), CALL, OUTPUT, answered("Hot.", phase="final_answer"), AGAIN),
    "unfinished answer": responses(ASK, answered("It takes", status="in_progress")),
    "tools": responses(ASK, tools=[FLAT_OVEN]),
    "loose types": responses(ASK, tools=[item("function", **LOOSE["function"])]),
    "strict tool": responses(ASK, tools=[FLAT_OVEN | {"strict": True}]),
    "bare tool": responses(ASK, tools=[item("function", name="ping", parameters=None, strict=False)]),
    "tools refused": responses(ASK, tools=[FLAT_OVEN], tool_choice="none"),
    "tool named": responses(ASK, tools=[FLAT_OVEN, FLAT_OVEN | {"name": "b"}], tool_choice=item("function", name="b")),
    "built-in tool too": responses(ASK, tools=[item("web_search"), FLAT_OVEN]),
    "only a built-in tool": responses(ASK, tools=[item("web_search")]),
    "custom tool with a grammar": responses(ASK, tools=[PATCH | {"format": GRAMMAR}]),
    "custom tool": responses(
        ASK,
        item("custom_tool_call", call_id="c2", name="patch", input="+salt"),
        item("custom_tool_call_output", call_id="c2", output="done"),
        tools=[PATCH],
    ),
    "namespace": responses(
        ASK,
        CALL | {"namespace": "shop"},
        OUTPUT,
        tools=[item("namespace", name="shop", description="The shop.", tools=[FLAT_OVEN])],
    ),
    "call": responses(ASK, CALL, OUTPUT, tools=[FLAT_OVEN]),
    "two calls": responses(ASK, CALL, CALL | {"call_id": "c2"}, OUTPUT, OUTPUT | {"call_id": "c2"}, tools=[FLAT_OVEN]),
    "output in parts": responses(ASK, CALL, OUTPUT | {"output": TYPED}),
    "agent loop": responses(ASK, THOUGHT, answered("On it."), CALL, OUTPUT, THOUGHT, answered("Hot."), AGAIN),
    "summary": responses(ASK, SUMMARY, CALL, OUTPUT),
    "effort": responses(ASK, reasoning={"effort": "high"}),
    "no effort": responses(ASK, reasoning={"effort": "none"}),
    "only a summary setting": responses(ASK, reasoning={"summary": "auto"}),
    "keywords": responses(ASK, chat_template_kwargs={"house": "rye", "enable_thinking": False}),
    "no input": {},
}


def messages(*turns: Json, **more: object) -> Json:
    return {"max_tokens": 2000, "messages": list(turns), **more}


CACHED = {"cache_control": {"type": "ephemeral"}}
SCHEMA_OVEN = {"name": "oven", "description": "Heats.", "input_schema": SCHEMA}
USE = item("tool_use", id="t1", name="oven", input={"z": 230.0, "a": "töp"})
RESULT = item("tool_result", tool_use_id="t1", content="hot")
THINKING = item("thinking", thinking="Heat first.", signature="sig")
BILLING = text("x-anthropic-billing-header: cch=1;")

MESSAGES: dict[str, Json] = {
    "question": messages(ASK),
    "system": messages(ASK, ANSWER, AGAIN, system="Bake."),
    "system blocks": messages(ASK, system=[text("Bake."), text("Early.") | CACHED]),
    "billing block": messages(ASK, system=[BILLING, text("Bake.")]),
    "billing line": messages(ASK, system=BILLING["text"] + "\nBake."),
    "empty system": messages(ASK, system=""),
    "later system": messages(ASK, ANSWER, AGAIN, say("system", "Be brief."), system="Bake."),
    "leading system": messages(SYSTEM, ASK, system="Bake."),
    "one block": messages(say("user", [text("Rye?") | CACHED])),
    "blocks": messages(say("user", [text("Rye"), text(""), text("now?")]), say("assistant", [text("A"), text("B")]), AGAIN),
    "prefill": messages(ASK, say("assistant", "It takes")),
    "tools": messages(ASK, tools=[SCHEMA_OVEN | CACHED]),
    "bare tool": messages(ASK, tools=[{"name": "ping", "input_schema": {}}]),
    "strict and deferred tools": messages(
        ASK, tools=[SCHEMA_OVEN | {"strict": True}, SCHEMA_OVEN | {"name": "b", "defer_loading": True}]
    ),
    "empty tool list": messages(ASK, tools=[]),
    "server tool": messages(ASK, tools=[item("web_search_20250305", name="web_search"), SCHEMA_OVEN]),
    "tools refused": messages(ASK, tools=[SCHEMA_OVEN], tool_choice=item("none")),
    "any tool": messages(ASK, tools=[SCHEMA_OVEN], tool_choice=item("any")),
    "tool named": messages(ASK, tools=[SCHEMA_OVEN, SCHEMA_OVEN | {"name": "b"}], tool_choice=item("tool", name="b")),
    "call": messages(ASK, say("assistant", [USE]), say("user", [RESULT]), tools=[SCHEMA_OVEN]),
    "agent loop": messages(
        ASK,
        say("assistant", [THINKING, text("On it."), USE, USE | {"id": "t2"}]),
        say("user", [RESULT, RESULT | {"tool_use_id": "t2", "content": [text("a"), text("b")]}, text("Thanks.")]),
        tools=[SCHEMA_OVEN],
    ),
    "text between calls": messages(ASK, say("assistant", [text("A"), USE, text("B")]), say("user", [RESULT])),
    "text before a result": messages(ASK, say("assistant", [USE]), say("user", [text("Here:"), RESULT])),
    "failed call": messages(ASK, say("assistant", [USE]), say("user", [RESULT | {"is_error": True}])),
    "empty result": messages(ASK, say("assistant", [USE]), say("user", [item("tool_result", tool_use_id="t1")])),
    "tool reference": messages(
        ASK,
        say("assistant", [USE]),
        say("user", [RESULT | {"content": [text("Found"), item("tool_reference", tool_name="oven")]}]),
        tools=[SCHEMA_OVEN | {"defer_loading": True}],
    ),
    "redacted thinking": messages(ASK, say("assistant", [item("redacted_thinking", data="x"), text("Two.")]), AGAIN),
    "thinking on": messages(ASK, thinking=item("enabled", budget_tokens=1024)),
    "thinking adaptive": messages(ASK, thinking=item("adaptive")),
    "thinking off": messages(ASK, thinking=item("disabled")),
    "effort": messages(ASK, output_config={"effort": "high"}),
    "keywords": messages(ASK, chat_template_kwargs={"house": "rye"}),
    "no messages": messages(),
}

BY_PATH = {
    "/v1/chat/completions": CHAT,
    "/v1/completions": COMPLETIONS,
    "/v1/responses": RESPONSES,
    "/v1/messages": MESSAGES,
}
