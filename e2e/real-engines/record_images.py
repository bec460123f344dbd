"""record_images.py TOKENIZERS OUTPUT_FOLDER [FAMILY...]: records how many tokens images become.

Each family's processor and vLLM's render server run on a small vocabulary with that family's special tokens. A recording
holds the model's files, then transformers' counts by image size, then vLLM's tokens for whole requests.
"""

# mypy: disable-error-code="import-not-found"

import base64
import gzip
import io
import json
import shutil
import sys
import tempfile
from pathlib import Path
from random import Random
from typing import Any, NamedTuple
from urllib.error import HTTPError

import stack
from PIL import Image
from random_requests import Json
from transformers import AutoProcessor

ADDRESS = "127.0.0.1:8200"
VOCABULARY_SIZE = 49152
TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n"
    "{% if message.content is string %}{{ message.content }}{% else %}{% for part in message.content %}"
    "{{ part.text if part.type == 'text' else 'IMAGE' }}{% endfor %}{% endif %}<|im_end|>\n{% endfor %}"
)
# Exact multiples, halves that round to even, the bounds of Llama 4's tiles, and the thinnest that Qwen allows.
SIZES = [(1, 1), (28, 28), (42, 70), (48, 80), (336, 336), (337, 336), (672, 1008), (1344, 1344), (1345, 1344), (2000, 10)]
SIZES += [(10, 2000), (640, 480), (1024, 768), (1280, 720), (1920, 1080), (1080, 2400), (4032, 3024), (5120, 3400)]
TEXT = {"hidden_size": 256, "num_attention_heads": 4, "num_key_value_heads": 4, "num_hidden_layers": 2}
TEXT |= {"max_position_embeddings": 65536, "vocab_size": VOCABULARY_SIZE + 64}


class Family(NamedTuple):
    model_type: str
    architecture: str
    placeholder: str
    tokens: dict[str, str]
    files: dict[str, Json]
    ids_in_config: dict[str, str] = {}
    config: Json = {}


def qwen(model_type: str, architecture: str, processor: str, settings: Json) -> Family:
    tokens = {"vision_start": "<|vision_start|>", "vision_end": "<|vision_end|>"}
    tokens |= {"image": "<|image_pad|>", "video": "<|video_pad|>"}
    files = {"preprocessor_config.json": {"processor_class": processor, "merge_size": 2, **settings}}
    ids = {f"{name}_token_id": token for name, token in tokens.items()}
    return Family(model_type, architecture, "<|vision_start|><|image_pad|><|vision_end|>", tokens, files, ids)


QWEN_2 = {"image_processor_type": "Qwen2VLImageProcessor", "patch_size": 14, "min_pixels": 3136, "max_pixels": 12845056}
QWEN_3 = {"image_processor_type": "Qwen2VLImageProcessorFast", "patch_size": 16}
QWEN_3 |= {"size": {"shortest_edge": 65536, "longest_edge": 16777216}}
GEMMA_3 = {"boi": "<start_of_image>", "eoi": "<end_of_image>", "image": "<image_soft_token>"}
GEMMA_4 = {"boi": "<|image>", "eoi": "<image|>", "image": "<|image|>", "video": "<|video|>"}
GEMMA_4 |= {"boa": "<|audio>", "eoa": "<audio|>", "audio": "<|audio|>"}
LLAMA_4 = "image image_start image_end patch tile_x_separator tile_y_separator".split()
FAMILIES = {
    "qwen2-vl": qwen("qwen2_vl", "Qwen2VLForConditionalGeneration", "Qwen2VLProcessor", QWEN_2 | {"max_pixels": 1003520}),
    "qwen2.5-vl": qwen("qwen2_5_vl", "Qwen2_5_VLForConditionalGeneration", "Qwen2_5_VLProcessor", QWEN_2),
    "qwen3-vl": qwen("qwen3_vl", "Qwen3VLForConditionalGeneration", "Qwen3VLProcessor", QWEN_3),
    "qwen3.5": qwen("qwen3_5", "Qwen3_5ForConditionalGeneration", "Qwen3VLProcessor", QWEN_3),
    "gemma-3": Family(
        "gemma3",
        "Gemma3ForConditionalGeneration",
        "<start_of_image>",
        GEMMA_3 | {f"breaks_{count}": "\n" * count for count in range(1, 5)},
        {
            "preprocessor_config.json": {"image_processor_type": "Gemma3ImageProcessor", "size": {"height": 896, "width": 896}},
            "processor_config.json": {"processor_class": "Gemma3Processor", "image_seq_length": 256},
        },
        {f"{name}_token_index": token for name, token in GEMMA_3.items()},
    ),
    "gemma-4": Family(
        "gemma4",
        "Gemma4ForConditionalGeneration",
        "<|image|>",
        GEMMA_4,
        {
            "processor_config.json": {
                "processor_class": "Gemma4Processor",
                "image_processor": {"image_processor_type": "Gemma4ImageProcessor", "max_soft_tokens": 280},
                "feature_extractor": {"feature_extractor_type": "Gemma4AudioFeatureExtractor"},
                "video_processor": {"video_processor_type": "Gemma4VideoProcessor"},
            }
        },
        {f"{name}_token_id": token for name, token in GEMMA_4.items()},
        {"vision_config": {"default_output_length": 280}},
    ),
    "llama-4": Family(
        "llama4",
        "Llama4ForConditionalGeneration",
        "<|image|>",
        {name: f"<|{name}|>" for name in LLAMA_4},
        {
            "preprocessor_config.json": {"image_processor_type": "Llama4ImageProcessorFast", "max_patches": 16},
            "processor_config.json": {"processor_class": "Llama4Processor", "patch_size": 14},
            # Without this file, the processor brings a template of its own.
            "chat_template.json": {"chat_template": TEMPLATE.replace("IMAGE", "<|image|>")},
        },
        {"image_token_index": "<|patch|>"},
        {"vision_config": {"image_size": 336}},
    ),
}


def model_files(family: Family) -> dict[str, Json]:
    ids = {token: VOCABULARY_SIZE + number for number, token in enumerate(family.tokens.values())}
    tokenizer = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "pad_token": "<|im_end|>",
        "eos_token": "<|im_end|>",
        "added_tokens_decoder": {str(id_): {"content": token, "normalized": False} for token, id_ in ids.items()},
        "extra_special_tokens": {f"{name}_token": token for name, token in family.tokens.items()},
        "chat_template": TEMPLATE.replace("IMAGE", family.placeholder),
    }
    config = {"model_type": family.model_type, "architectures": [family.architecture], "text_config": TEXT, **family.config}
    config |= {key: ids[token] for key, token in family.ids_in_config.items()}
    return {"config.json": config, "tokenizer_config.json": tokenizer, **family.files}


def random_size(random: Random, longest: int) -> tuple[int, int]:
    return round(16 * (longest / 16) ** random.random()), round(16 * (longest / 16) ** random.random())


def counts_by_size(folder: Path, placeholder: str) -> list[Json]:
    loader: Any = AutoProcessor
    processor = loader.from_pretrained(folder)
    random = Random(1)
    lines = []
    for width, height in SIZES + [random_size(random, 3000) for _ in range(100)]:
        image = Image.new("RGB", (width, height))
        ids = processor(text=[f"a{placeholder}b"], images=[[image]], input_data_format="channels_first")["input_ids"][0]
        lines.append({"width": width, "height": height, "text": f"a{placeholder}b", "tokens": len(ids)})
    return lines


def encoded(kind: int, size: tuple[int, int]) -> tuple[str, str]:
    """The media type and base64 of a blank image, in each layout that the four formats' headers have."""
    rotated = Image.Exif()
    rotated[0x0112] = 6
    layouts: list[tuple[str, str, dict[str, Any]]] = [
        ("png", "RGB", {}),
        ("gif", "P", {}),
        ("jpeg", "RGB", {}),
        ("jpeg", "L", {"progressive": True, "exif": rotated, "icc_profile": bytes(70_000)}),
        ("webp", "RGB", {}),
        ("webp", "RGB", {"lossless": True}),
        ("webp", "RGBA", {"exif": rotated}),
    ]
    name, mode, options = layouts[kind % len(layouts)]
    file = io.BytesIO()
    Image.new(mode, size).save(file, name, **options)
    return f"image/{name}", base64.b64encode(file.getvalue()).decode()


def request(api: str, seed: int, adjoining: bool) -> Json:
    random = Random(seed)

    def text() -> Json:
        words = random.choice(["Look at this", "And this:\n", "Compare them.\n\n", "Then this "])
        return {"type": "input_text" if api == "responses" else "text", "text": words}

    def image(kind: int) -> Json:
        media_type, data = encoded(kind, random_size(random, 1600))
        url = f"data:{media_type};base64,{data}"
        spellings: dict[str, Json] = {
            "chat/completions": {"type": "image_url", "image_url": {"url": url}},
            "responses": {"type": "input_image", "image_url": url, "detail": "auto"},
            "messages": {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}},
        }
        return spellings[api]

    turns: list[Json] = [{"role": "user", "content": [text(), image(seed), text()]}]
    if seed % 2:
        pair = [image(seed + 1), *([] if adjoining else [text()]), image(seed + 2)]
        turns += [{"role": "assistant", "content": "Black."}, {"role": "user", "content": pair}]
    return {"model": stack.MODEL, "input": turns} if api == "responses" else {"model": stack.MODEL, "messages": turns, "max_tokens": 1}


def rendered_requests(folder: Path, name: str) -> list[Json]:
    command: list[str | Path] = [Path(sys.executable).with_name("vllm"), "launch", "render", folder]
    command += ["--host", "127.0.0.1", "--port", ADDRESS.partition(":")[2], "--served-model-name", stack.MODEL]
    lines = []
    with stack.Service(command, Path(tempfile.gettempdir(), f"vllm-{name}.log"), stack.ENGINE_ENVIRONMENT) as server:
        server.wait_until("vLLM answers", lambda: stack.answers(ADDRESS, "/health"))
        for seed in range(21):
            api = ("chat/completions", "responses", "messages")[seed % 3]
            # Adjoining images of Gemma 3 share a token of line breaks, which vLLM's answer cannot describe.
            body = request(api, seed, adjoining=name != "gemma-3")
            try:
                answer = json.loads(stack.fetch(ADDRESS, f"/v1/{api}/render", json.dumps(body).encode()))
            except HTTPError as refusal:
                sys.exit(f"vLLM refused request {seed}: {refusal.read().decode()}")
            lines.append({"path": f"/v1/{api}", "request": body, "token_ids": answer["token_ids"]})
    return lines


def main(tokenizers: Path, output: Path, names: list[str]) -> None:
    for name in names or FAMILIES:
        files = model_files(FAMILIES[name])
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            shutil.copy(tokenizers / "smollm2" / "tokenizer.json", folder)
            for file, content in files.items():
                (folder / file).write_text(json.dumps(content))
            lines = [files, *counts_by_size(folder, FAMILIES[name].placeholder), *rendered_requests(folder, name)]
        with gzip.open(output / f"{name}.jsonl.gz", "wt") as out:
            out.writelines(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
