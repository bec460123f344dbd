"""SGLang's request handlers, called in this process and stopped where they would start generating."""

import asyncio
import json
import sys
from collections.abc import Callable
from importlib import import_module
from types import SimpleNamespace
from typing import Any
from unittest import mock


class Submitted(BaseException):
    """Carries the engine's request out through handlers that catch every Exception."""


def submit(request: object, *_: object, **__: object) -> None:
    raise Submitted(request)


def sglang(name: str) -> Any:
    return import_module(f"sglang.srt.{name}")


def tokenizer_manager(model: str) -> Any:
    # The real one imports the GPU kernels.
    sys.modules.setdefault("sglang.srt.managers.tokenizer_manager", mock.MagicMock(TokenizerManager=object))
    settings = sglang("server_args").ServerArgs(model_path="dummy", served_model_name="m")
    sglang("runtime_context").publish(settings, role="test")
    transformers = import_module("transformers")
    manager = mock.MagicMock(server_args=settings, served_model_name="m", processor=None, generate_request=submit)
    manager.tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    manager.request_logger.log_requests = False
    manager.num_reserved_tokens = 0
    manager.model_config = SimpleNamespace(
        hf_config=transformers.AutoConfig.from_pretrained(model),
        is_multimodal=False,
        context_len=8192,
        vocab_size=len(manager.tokenizer),
        get_default_sampling_params=dict,
    )
    return manager


def renderer_for(model: str, template: str) -> Callable[[str, str], list[int]]:
    manager = tokenizer_manager(model)
    templates = sglang("parser.template_manager").TemplateManager()
    templates.initialize_templates(manager, model, template)
    # As a deployment would, a model that reasons is given a reasoning parser.
    switchable = "enable_thinking" in manager.tokenizer.chat_template
    parser = "qwen3" if switchable else templates.suggested_reasoning_parser
    manager.config_value = {"reasoning_parser": parser}.get
    chat = sglang("entrypoints.openai.serving_chat").OpenAIServingChat(manager, templates)
    completions = sglang("entrypoints.openai.serving_completions").OpenAIServingCompletion(manager, templates)
    responses = sglang("entrypoints.openai.serving_responses").OpenAIServingResponses(manager, templates)
    messages = sglang("entrypoints.anthropic.serving").AnthropicServing(chat)
    openai = sglang("entrypoints.openai.protocol")
    routes = {
        "/v1/chat/completions": (openai.ChatCompletionRequest, chat.handle_request),
        "/v1/completions": (openai.CompletionRequest, completions.handle_request),
        "/v1/responses": (openai.ResponsesRequest, responses.create_responses),
        "/v1/messages": (sglang("entrypoints.anthropic.protocol").AnthropicMessagesRequest, messages.handle_messages),
    }

    def render(path: str, body: str) -> list[int]:
        schema, handle = routes[path]
        request = schema.model_validate(json.loads(body))
        try:
            refusal = asyncio.run(handle(request, mock.MagicMock(headers={})))
        except Submitted as submitted:
            prompt = submitted.args[0].input_ids or submitted.args[0].text
            first = prompt if isinstance(prompt[0], int) or isinstance(prompt, str) else prompt[0]
            return list(manager.tokenizer.encode(first) if isinstance(first, str) else first)
        raise ValueError(refusal.body.decode())

    return render
