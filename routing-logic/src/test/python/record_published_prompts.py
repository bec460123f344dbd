"""record_published_prompts.py vllm|sglang TOKENIZERS OUTPUT: records an engine's prompts under published chat templates.

TOKENIZERS is the folder that `scripts/fetch-test-assets.sh` fills. Run it with a Python that has the engine installed.
Only token ids are kept, since the text would quote the templates.
"""

import gzip
import json
import shutil
import sys
import tempfile
from pathlib import Path

from record_prompts import cases

# Not DeepSeek V3: transformers loads its tokenizer correctly only beside a model of its own type.
FAMILIES = ("qwen3", "llama3_1", "gemma3")

# The engines want a model beside the tokenizer, but load no weights.
ANY_MODEL = {
    "architectures": ["LlamaForCausalLM"],
    "model_type": "llama",
    "vocab_size": 300_000,
    "max_position_embeddings": 8192,
}


def main() -> None:
    engine, tokenizers, output = sys.argv[1:]
    with gzip.open(output, "wt", encoding="ascii") as lines, tempfile.TemporaryDirectory() as scratch:
        for family in FAMILIES:
            model = Path(scratch, family)
            shutil.copytree(Path(tokenizers, family), model)
            (model / "config.json").write_text(json.dumps(ANY_MODEL))
            template = Path(scratch, f"{family}.jinja")
            template.write_bytes(json.loads((model / "tokenizer_config.json").read_bytes())["chat_template"].encode())
            for case in cases(engine, str(model), str(template)):
                case.pop("text", None)
                print(json.dumps(case), file=lines)


if __name__ == "__main__":
    main()
