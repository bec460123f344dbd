"""Conversations with the fields, blocks and items that Claude Code and Codex send. The words are our own."""

import json

from anthropic.types import TextBlockParam, ToolParam
from openai.types.responses import FunctionToolParam

from conversations import OUTPUT_TOKENS, Counts, Messages, Responses
from stack import MODEL

SHELL_DESCRIPTION = "Runs a command.\n\n- Quote paths that hold spaces."
SHELL_SCHEMA: dict[str, object] = {
    "type": "object",
    "properties": {"command": {"type": "string", "description": "What to run"}, "timeout": {"type": "number"}},
    "required": ["command"],
    "additionalProperties": False,
}
SHELL_ARGUMENTS: dict[str, object] = {"command": 'grep -n "café" src/*.py', "timeout": 2.5}


class ClaudeCode(Messages):
    def add_question(self, text: str) -> None:
        reminder: TextBlockParam = {"type": "text", "text": "<system-reminder>\nThe list is empty.\n</system-reminder>"}
        self.history.append({"role": "user", "content": [reminder, {"type": "text", "text": text}]})

    def add_tool_call(self, call_id: str, result: str) -> None:
        self.history += [
            {
                "role": "assistant",
                "content": [
                    {"type": "thinking", "thinking": "I should search first.", "signature": "c2ln"},
                    {"type": "text", "text": "Searching."},
                    {"type": "tool_use", "id": call_id, "name": "Bash", "input": SHELL_ARGUMENTS},
                ],
            },
            {
                "role": "user",
                "content": [
                    {
                        "tool_use_id": call_id,
                        "type": "tool_result",
                        "content": [{"type": "text", "text": result}],
                        "is_error": False,
                        "cache_control": {"type": "ephemeral"},
                    },
                    {"type": "text", "text": "<system-reminder>\nA file has changed.\n</system-reminder>"},
                ],
            },
        ]

    def send(self, stream: bool) -> Counts:
        # Its checksum differs in every request.
        billing = f"x-anthropic-billing-header: cc_version=2.1.0; cc_entrypoint=cli; cch={len(self.history):05x};"
        schema = SHELL_SCHEMA | {"$schema": "https://json-schema.org/draft/2020-12/schema"}
        tool: ToolParam = {"name": "Bash", "description": SHELL_DESCRIPTION, "input_schema": schema}
        answer = self.clients.anthropic.messages.create(
            model=MODEL,
            messages=self.history,
            system=[
                {"type": "text", "text": billing},
                {"type": "text", "text": "You work in a terminal.", "cache_control": {"type": "ephemeral"}},
                {"type": "text", "text": self.system, "cache_control": {"type": "ephemeral"}},
            ],
            tools=[tool],
            metadata={"user_id": "user_1_account__session_1"},
            max_tokens=OUTPUT_TOKENS,
            stream=stream,
            extra_query={"beta": "true"},
            extra_body=self.extra_body | {"context_management": {"edits": [{"type": "clear_thinking_20251015"}]}},
        )
        return self.read(answer)


class Codex(Responses):
    def begin(self) -> None:
        context = "<environment_context>\n  <cwd>/project</cwd>\n</environment_context>"
        self.history = [
            {"type": "message", "role": "developer", "content": [{"type": "input_text", "text": "Ask before writing."}]},
            {"type": "message", "role": "user", "content": [{"type": "input_text", "text": context}]},
        ]

    def add_tool_call(self, call_id: str, result: str) -> None:
        self.history += [
            {
                "type": "reasoning",
                "id": f"rs_{call_id}",
                "summary": [],
                "content": [{"type": "reasoning_text", "text": "I should search first."}],
                "encrypted_content": None,
            },
            {"type": "function_call", "name": "shell", "arguments": json.dumps(SHELL_ARGUMENTS), "call_id": call_id},
            {"type": "function_call_output", "call_id": call_id, "output": result},
        ]

    def send(self, stream: bool) -> Counts:
        tool: FunctionToolParam = {
            "type": "function",
            "name": "shell",
            "description": SHELL_DESCRIPTION,
            "strict": False,
            "parameters": SHELL_SCHEMA,
        }
        answer = self.clients.openai.responses.create(
            model=MODEL,
            instructions=self.system,
            input=self.history,
            tools=[tool],
            tool_choice="auto",
            parallel_tool_calls=False,
            reasoning={"effort": "medium", "summary": "auto"},
            store=False,
            stream=stream,
            include=["reasoning.encrypted_content"],
            prompt_cache_key="session-1",
            max_output_tokens=OUTPUT_TOKENS,
            extra_body=self.extra_body,
        )
        return self.read(answer)
