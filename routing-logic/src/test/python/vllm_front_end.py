"""vLLM's render server, called in this process."""

import asyncio
from collections.abc import Callable
from importlib import import_module

FLAGS = "--served-model-name m --enable-auto-tool-choice --tool-call-parser hermes"


def renderer_for(model: str, template: str) -> Callable[[str, str], list[int]]:
    entry = import_module("vllm.entrypoints.launchers.render.entry")
    parser = import_module("vllm.utils.argparse_utils").FlexibleArgumentParser()
    import_module("vllm.entrypoints.launchers.cli_args").make_arg_parser(parser)
    arguments = parser.parse_args(["--model", model, "--chat-template", template, *FLAGS.split()])
    config = entry.VllmConfig(model_config=entry.AsyncEngineArgs.from_cli_args(arguments).create_model_config())
    app = entry.build_app(arguments, ("render",))
    loop = asyncio.new_event_loop()
    loop.run_until_complete(entry.init_render_app_state(config, app.state, arguments))
    httpx = import_module("httpx")
    client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost")

    def render(path: str, body: str) -> list[int]:
        call = client.post(f"{path}/render", content=body, headers={"content-type": "application/json"})
        answer = loop.run_until_complete(call).json()
        first = answer[0] if isinstance(answer, list) else answer
        if "error" in first:
            raise ValueError(first["error"]["message"])
        return list(first["token_ids"])

    return render
