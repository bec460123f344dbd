"""A conversation in each API, held through the official clients.

The model's own replies go back into the history, so later turns hit blocks that generation filled. It is too small to
call tools, so the calls and their results are scripted.
"""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from random import Random

import anthropic
import httpx2
import openai
from anthropic.types import Message, MessageParam, RawMessageStreamEvent, ToolParam
from openai.types import CompletionUsage
from openai.types.chat import ChatCompletionMessageParam, ChatCompletionToolParam
from openai.types.responses import FunctionToolParam, Response, ResponseInputParam, ResponseStreamEvent

from stack import GATEWAY, MODEL

OUTPUT_TOKENS = 8
WORDS = (
    "river stone morning market letter garden window winter bridge island story train light paper music harbour "
    'café 東京 🙂 3.14 "quoted" <b> {{x}}'
).split() + ["line\nbreak"]
TOOL_NAME = "weather"
TOOL_DESCRIPTION = "Today's weather"
# Out of alphabetical order, since key order is part of the prompt.
TOOL_SCHEMA: dict[str, object] = {"type": "object", "properties": {"town": {"type": "string"}, "days": {"minimum": 1.0}}}
TOOL_ARGUMENTS: dict[str, object] = {"town": "Zürich", "days": 2}


@dataclass(frozen=True)
class Counts:
    prompt: int
    cached: int


class Clients:
    """Both clients, and the last HTTP exchange that either made."""

    last: httpx2.Response

    def __init__(self) -> None:
        self.http = http = httpx2.Client(event_hooks={"response": [self._remember]}, timeout=120, trust_env=False)
        self.openai = openai.OpenAI(base_url=f"http://{GATEWAY}/v1", api_key="none", http_client=http, max_retries=0)
        self.anthropic = anthropic.Anthropic(
            base_url=f"http://{GATEWAY}", api_key="none", http_client=http, max_retries=0
        )

    def _remember(self, response: httpx2.Response) -> None:
        self.last = response


def prose(random: Random, words: int) -> str:
    return " ".join(random.choices(WORDS, k=words))


def openai_counts(usage: CompletionUsage | None) -> Counts:
    assert usage is not None, "the engine reported no usage"
    details = usage.prompt_tokens_details
    return Counts(usage.prompt_tokens, (details and details.cached_tokens) or 0)


class Conversation(ABC):
    def __init__(self, clients: Clients, system: str, has_tools: bool, salt: str | None) -> None:
        self.clients = clients
        self.system = system
        self.has_tools = has_tools
        self.extra_body: dict[str, object] = {"temperature": 0} | ({"cache_salt": salt} if salt else {})
        self.begin()

    @abstractmethod
    def begin(self) -> None:
        """Sets up the history."""

    @abstractmethod
    def add_question(self, text: str) -> None: ...

    @abstractmethod
    def add_tool_call(self, call_id: str, result: str) -> None: ...

    @abstractmethod
    def send(self, stream: bool) -> Counts:
        """Adds the reply to the history, and returns the engine's counts."""


class Chat(Conversation):
    def begin(self) -> None:
        self.history: list[ChatCompletionMessageParam] = [{"role": "system", "content": self.system}]

    def add_question(self, text: str) -> None:
        self.history.append({"role": "user", "content": [{"type": "text", "text": part} for part in text.split("\n")]})

    def add_tool_call(self, call_id: str, result: str) -> None:
        arguments = json.dumps(TOOL_ARGUMENTS, separators=(",", ":"))
        self.history += [
            {
                "role": "assistant",
                "tool_calls": [
                    {"id": call_id, "type": "function", "function": {"name": TOOL_NAME, "arguments": arguments}}
                ],
            },
            {"role": "tool", "tool_call_id": call_id, "content": result},
        ]

    def send(self, stream: bool) -> Counts:
        tool: ChatCompletionToolParam = {
            "type": "function",
            "function": {"parameters": TOOL_SCHEMA, "name": TOOL_NAME, "description": TOOL_DESCRIPTION},
        }
        answer = self.clients.openai.chat.completions.create(
            model=MODEL,
            messages=self.history,
            tools=[tool] if self.has_tools else openai.omit,
            max_completion_tokens=OUTPUT_TOKENS,
            stream=stream,
            stream_options={"include_usage": True} if stream else openai.omit,
            extra_body=self.extra_body,
        )
        if isinstance(answer, openai.Stream):
            chunks = list(answer)
            reply = "".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices)
            usage = chunks[-1].usage
        else:
            reply, usage = answer.choices[0].message.content or "", answer.usage
        self.history.append({"role": "assistant", "content": reply})
        return openai_counts(usage)


class Completions(Conversation):
    def begin(self) -> None:
        self.prompt = self.system

    def add_question(self, text: str) -> None:
        self.prompt += f"\nQuestion: {text}\nAnswer:"

    def add_tool_call(self, call_id: str, result: str) -> None:
        self.prompt += f"\nObservation: {result}\nAnswer:"

    def send(self, stream: bool) -> Counts:
        answer = self.clients.openai.completions.create(
            model=MODEL,
            prompt=self.prompt,
            max_tokens=OUTPUT_TOKENS,
            stream=stream,
            stream_options={"include_usage": True} if stream else openai.omit,
            extra_body=self.extra_body,
        )
        chunks = list(answer) if isinstance(answer, openai.Stream) else [answer]
        self.prompt += "".join(choice.text for chunk in chunks for choice in chunk.choices)
        return openai_counts(chunks[-1].usage)


class Generate(Completions):
    """SGLang's own API."""

    def send(self, stream: bool) -> Counts:
        body = {"text": self.prompt, "sampling_params": {"max_new_tokens": OUTPUT_TOKENS, "temperature": 0}}
        answer = self.clients.http.post(f"http://{GATEWAY}/generate", json=body).raise_for_status().json()
        self.prompt += answer["text"]
        return Counts(answer["meta_info"]["prompt_tokens"], answer["meta_info"]["cached_tokens"])


class Responses(Conversation):
    def begin(self) -> None:
        self.history: ResponseInputParam = []

    def add_question(self, text: str) -> None:
        self.history.append({"role": "user", "content": [{"type": "input_text", "text": text}]})

    def add_tool_call(self, call_id: str, result: str) -> None:
        self.history += [
            {"type": "function_call", "call_id": call_id, "name": TOOL_NAME, "arguments": json.dumps(TOOL_ARGUMENTS)},
            {"type": "function_call_output", "call_id": call_id, "output": result},
        ]

    def send(self, stream: bool) -> Counts:
        tool: FunctionToolParam = {
            "type": "function",
            "name": TOOL_NAME,
            "description": TOOL_DESCRIPTION,
            "parameters": TOOL_SCHEMA,
            "strict": False,
        }
        answer = self.clients.openai.responses.create(
            model=MODEL,
            instructions=self.system,
            input=self.history,
            tools=[tool] if self.has_tools else openai.omit,
            max_output_tokens=OUTPUT_TOKENS,
            stream=stream,
            extra_body=self.extra_body,
        )
        return self.read(answer)

    def read(self, answer: Response | openai.Stream[ResponseStreamEvent]) -> Counts:
        if isinstance(answer, openai.Stream):
            last = list(answer)[-1]
            assert last.type == "response.completed" or last.type == "response.incomplete", last.type
            answer = last.response
        self.history.append({"role": "assistant", "content": answer.output_text})
        assert answer.usage is not None, "the engine reported no usage"
        return Counts(answer.usage.input_tokens, answer.usage.input_tokens_details.cached_tokens)


class Messages(Conversation):
    def begin(self) -> None:
        self.history: list[MessageParam] = []

    def add_question(self, text: str) -> None:
        self.history.append({"role": "user", "content": text})

    def add_tool_call(self, call_id: str, result: str) -> None:
        self.history += [
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": call_id, "name": TOOL_NAME, "input": TOOL_ARGUMENTS}],
            },
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": call_id, "content": result}]},
        ]

    def send(self, stream: bool) -> Counts:
        tool: ToolParam = {"name": TOOL_NAME, "description": TOOL_DESCRIPTION, "input_schema": TOOL_SCHEMA}
        answer = self.clients.anthropic.messages.create(
            model=MODEL,
            system=[{"type": "text", "text": self.system, "cache_control": {"type": "ephemeral"}}],
            messages=self.history,
            tools=[tool] if self.has_tools else anthropic.omit,
            max_tokens=OUTPUT_TOKENS,
            stream=stream,
            extra_body=self.extra_body,
        )
        return self.read(answer)

    def read(self, answer: Message | anthropic.Stream[RawMessageStreamEvent]) -> Counts:
        usage: anthropic.types.Usage | anthropic.types.MessageDeltaUsage
        if isinstance(answer, anthropic.Stream):
            events = list(answer)
            deltas = [event.delta for event in events if event.type == "content_block_delta"]
            reply = "".join(delta.text for delta in deltas if delta.type == "text_delta")
            usage = next(event.usage for event in events if event.type == "message_delta")
            # SGLang counts the prompt in its first event only.
            if usage.input_tokens is None:
                usage = next(event.message.usage for event in events if event.type == "message_start")
        else:
            reply, usage = "".join(block.text for block in answer.content if block.type == "text"), answer.usage
        self.history.append({"role": "assistant", "content": [{"type": "text", "text": reply}]})
        # This API splits the prompt three ways.
        cached = usage.cache_read_input_tokens or 0
        return Counts((usage.input_tokens or 0) + (usage.cache_creation_input_tokens or 0) + cached, cached)
