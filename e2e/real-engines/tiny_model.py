"""Writes a Llama of one layer in llama.cpp's format. Each byte is a token, and its weights are zero, so it only says 'a'."""

import struct
from math import prod
from pathlib import Path

WIDTH = 64
ALIGNMENT = 32
# GGUF's codes for types of value, and llama.cpp's for types of token.
UINT32, INT32, FLOAT32, STRING, ARRAY = 4, 5, 6, 8, 9
NORMAL, UNKNOWN, CONTROL, BYTE = 1, 2, 3, 6

TOKENS = {"a": NORMAL, "<s>": CONTROL, "</s>": CONTROL, "<unk>": UNKNOWN} | {f"<0x{b:02X}>": BYTE for b in range(256)}

Scalar = int | float | str


def encode(kind: int, value: Scalar) -> bytes:
    if isinstance(value, str):
        return struct.pack("<Q", len(value.encode())) + value.encode()
    return struct.pack("<f" if kind == FLOAT32 else "<I", value)


def setting(key: str, kind: int, value: Scalar | list[Scalar]) -> bytes:
    if isinstance(value, list):
        return encode(STRING, key) + struct.pack("<IIQ", ARRAY, kind, len(value)) + b"".join(encode(kind, v) for v in value)
    return encode(STRING, key) + struct.pack("<I", kind) + encode(kind, value)


def write(file: Path) -> Path:
    settings = [
        setting("general.architecture", STRING, "llama"),
        setting("llama.context_length", UINT32, 32768),
        setting("llama.embedding_length", UINT32, WIDTH),
        setting("llama.feed_forward_length", UINT32, WIDTH),
        setting("llama.block_count", UINT32, 1),
        setting("llama.attention.head_count", UINT32, 1),
        setting("llama.attention.layer_norm_rms_epsilon", FLOAT32, 1e-5),
        setting("tokenizer.ggml.model", STRING, "llama"),
        setting("tokenizer.ggml.tokens", STRING, [*TOKENS]),
        setting("tokenizer.ggml.token_type", INT32, [*TOKENS.values()]),
        setting("tokenizer.ggml.unknown_token_id", UINT32, 3),
    ]
    matrices = ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"]
    shapes = {"token_embd": [WIDTH, len(TOKENS)], "output_norm": [WIDTH]}
    shapes |= {f"blk.0.{name}": [WIDTH] for name in ["attn_norm", "ffn_norm"]}
    shapes |= {f"blk.0.{name}": [WIDTH, WIDTH] for name in matrices}
    header = b"GGUF" + struct.pack("<IQQ", 3, len(shapes), len(settings)) + b"".join(settings)
    size = 0
    for name, shape in shapes.items():
        header += encode(STRING, name + ".weight") + struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape, 0, size)
        size += 4 * prod(shape)
    file.write_bytes(header + bytes(-len(header) % ALIGNMENT + size))
    return file
