"""Chat requests of many shapes, for the prompt oracle. Model-written."""

from typing import Any

Json = dict[str, Any]


def say(role: str, content: object, **more: object) -> Json:
    return {"role": role, "content": content, **more}


def text(value: str, **more: object) -> Json:
    return {"type": "text", "text": value, **more}


def call(call_id: str, name: str, arguments: str) -> Json:
    return {"type": "function", "id": call_id, "function": {"name": name, "arguments": arguments}}


def tool(**function: object) -> Json:
    return {"type": "function", "function": function}


def chat(*messages: Json, **more: object) -> Json:
    return {"model": "m", "messages": list(messages), **more}


SYSTEM = say("system", "You run a bakery.")
ASK = say("user", "How long does rye proof?")
ANSWER = say("assistant", "About two hours.")
AGAIN = say("user", "And spelt?")
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
OVEN = tool(
    name="oven",
    description="Heats the <deck> oven & 'steams' it to 230 °C.",
    parameters={
        "type": "object",
        "properties": {
            "z": {"type": "number", "description": "Degrees.", "maximum": 3e2, "multipleOf": 0.5, "default": 1e-7},
            "a": {"type": "string", "description": "Deck.", "enum": ["top", "low"]},
        },
        "required": ["z"],
    },
)
ORDER = tool(
    parameters={
        "type": "object",
        "properties": {
            "lines": {
                "type": "array",
                "description": "What to buy.",
                "items": {"type": "object", "properties": {"sku": {"type": "integer", "maximum": 10**30}}},
            },
            "note": {"type": ["string", "null"], "description": "Two\nlines", "nullable": True, "default": None},
            "when": {"oneOf": [{"type": "string"}, {"type": "integer"}], "description": "Date."},
        },
    },
    strict=True,
    vendor_field=1,
    description="Orders flour.",
    name="order",
)
LOOSE = tool(
    name="loose",
    description="Uses other type names.",
    parameters={
        "type": "dict",
        "properties": {
            "type": {"type": "int32", "description": "A property called type."},
            "b": {"type": "VARCHAR(20)", "description": "Sized."},
            "c": {"type": "list[str]", "description": "Nested.", "items": {"type": ["str", "text", "null"]}},
        },
    },
)
HEAT = call("a1b2c3d4e", "oven", '{"z": 230.0, "a":"töp"}')
BUY = call("f5g6h7i8j", "order", '{"lines":[{"sku":123456789012345678901234567890}],"note":null,"rush":true,"x":1E22}')
HEATED = say("tool", '{"ready": true}', tool_call_id="a1b2c3d4e")
BOUGHT = say("tool", [text("sent"), text(""), text("paid")], tool_call_id="f5g6h7i8j", name="order")


def calling(*calls: Json, content: object = "", **more: object) -> Json:
    return say("assistant", content, tool_calls=list(calls), **more)


def continuing(content: object) -> Json:
    return chat(ASK, say("assistant", content), add_generation_prompt=False, continue_final_message=True)


PLAIN_SHAPES: dict[str, Json] = {
    "one question": chat(ASK),
    "system prompt": chat(SYSTEM, ASK),
    "only a system prompt": chat(SYSTEM),
    "no messages": chat(),
    "twelve turns": chat(SYSTEM, *[ASK, ANSWER] * 6, AGAIN),
    "assistant first": chat(ANSWER, ASK),
    "two questions": chat(ASK, AGAIN),
    "final answer": chat(ASK, ANSWER),
    "no generation prompt": chat(ASK, ANSWER, add_generation_prompt=False),
    "later system message": chat(SYSTEM, ASK, ANSWER, say("system", "Be brief."), AGAIN),
    "developer": chat(say("developer", "Use grams."), ASK),
    "system and developer": chat(SYSTEM, ASK, ANSWER, say("developer", [text("Use"), text("grams.")]), AGAIN),
    "billing header": chat(say("system", "x-anthropic-billing-header: cch=1;\nYou run a bakery."), ASK),
    "billing block": chat(say("system", [text("x-anthropic-billing-header: cch=1;"), text("Bake.")]), ASK),
    "empty texts": chat(say("system", ""), say("user", ""), say("assistant", ""), say("user", "")),
    "null answer": chat(ASK, say("assistant", None), AGAIN),
    "padded texts": chat(say("system", " \nBake.\n"), say("user", "\u00a0\t Rye?\u2003\n"), say("assistant", " Yes\x1f"), AGAIN),
    "many scripts": chat(say("user", "黑麦 خبز e\u0301 👩\u200d🍳 \x00 \x7f \ufffd \\u0041 \"q\" \r\n 1234567")),
    "template syntax": chat(say("user", "{{ 7*7 }} {% endfor %} {# #} %s {0} <|im_end|><|im_start|>")),
    "lone surrogate": chat(say("user", "half \ud83d an emoji")),
    "names": chat(say("system", "Bake.", name="boss"), say("user", "Rye?", name="ann")),
    "text parts": chat(say("system", [text("Bake."), text("Early.")]), say("user", [text("Rye"), text(""), text("now?")])),
    "answer parts": chat(ASK, say("assistant", [text("Two"), text("hours.")]), AGAIN),
    "no parts": chat(say("user", [])),
    "cache markers": chat(say("user", [text("Rye?", cache_control={"type": "ephemeral"})])),
    "unknown part": chat(say("user", [{"type": "smell"}])),
    "images": chat(say("user", [text("Is"), IMAGE, text("it done?")]), ANSWER, say("user", [IMAGE])),
    "reasoning_content": chat(ASK, say("assistant", "Two hours.", reasoning_content="Rye is slow."), AGAIN),
    "reasoning": chat(ASK, say("assistant", "Two hours.", reasoning="Rye is slow."), add_generation_prompt=False),
    "think tags": chat(ASK, say("assistant", "<think>\nRye is slow.\n</think>\n\nTwo hours."), AGAIN),
    "thinking off": chat(SYSTEM, ASK, chat_template_kwargs={"enable_thinking": False, "thinking": False}),
    "thinking on": chat(ASK, chat_template_kwargs={"enable_thinking": True, "thinking": True}),
    "high effort": chat(ASK, reasoning_effort="high"),
    "no effort": chat(ASK, reasoning_effort="none"),
    "effort and switch": chat(ASK, reasoning_effort="low", chat_template_kwargs={"enable_thinking": False}),
    "other keywords": chat(ASK, chat_template_kwargs={"date_string": "1 May 2030", "bos_token": "<s>", "model_identity": None}),
    "documents": chat(ASK, documents=[{"doc_id": "1", "title": "Rye", "text": "Rye proofs for two hours."}]),
    "continue": continuing("It takes"),
    "continue after a space": continuing("It takes \n"),
    "continue parts": continuing([text("It"), text("takes ")]),
    "continue thinking": continuing("<think>\nRye is slow.\n</think>\n\nIt takes"),
    "continue and prompt": chat(ASK, ANSWER, continue_final_message=True),
    "tools": chat(SYSTEM, ASK, tools=[OVEN, ORDER]),
    "tools without system": chat(ASK, tools=[OVEN]),
    "bare tool": chat(ASK, tools=[tool(name="ping")]),
    "loose types": chat(ASK, tools=[LOOSE]),
    "deferred tool": chat(ASK, tools=[OVEN, {**ORDER, "defer_loading": True}]),
    "tools refused": chat(ASK, tools=[OVEN], tool_choice="none"),
    "tool named": chat(ASK, tools=[OVEN, ORDER], tool_choice=tool(name="order")),
    "one call": chat(ASK, calling(HEAT), HEATED, tools=[OVEN]),
    "call without tools": chat(ASK, calling(HEAT, content=None), HEATED),
    "two calls": chat(SYSTEM, ASK, calling(HEAT, BUY, content="On it."), HEATED, BOUGHT, tools=[OVEN, ORDER]),
    "agent loop": chat(
        SYSTEM,
        ASK,
        calling(HEAT, reasoning_content="Heat first."),
        HEATED,
        ANSWER,
        AGAIN,
        calling(BUY, reasoning_content="No spelt left."),
        BOUGHT,
        tools=[OVEN, ORDER],
    ),
    "broken arguments": chat(ASK, calling(call("a1b2c3d4e", "oven", '{"z": ')), HEATED, tools=[OVEN]),
    "list arguments": chat(ASK, calling(call("a1b2c3d4e", "oven", "[1]")), HEATED, tools=[OVEN]),
    "empty call list": chat(ASK, calling(content="Two hours."), AGAIN),
}

# Some templates refuse a request without tools, and many take another branch with them.
SHAPES = PLAIN_SHAPES | {
    f"{name}, with a tool": request | {"tools": [OVEN]}
    for name, request in PLAIN_SHAPES.items()
    if "tools" not in request
}
