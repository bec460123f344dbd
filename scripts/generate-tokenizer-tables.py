"""Rewrites the tokenizer's resource tables by asking the installed Hugging Face libraries.

Run it with the tests' Python after changing the version in test-requirements.txt.
"""

import importlib
import unicodedata
from pathlib import Path
from typing import Any

tokenizers: Any = importlib.import_module("tokenizers")
auto: Any = importlib.import_module("transformers.models.auto.tokenization_auto")

RESOURCES = Path(__file__).parent.parent / "routing-logic/src/main/resources/io/warmpath/prompt/tokenizer"
HEADER = "# Written by scripts/generate-tokenizer-tables.py.\n"
CHARACTERS = [chr(c) for c in range(0x110000) if not 0xD800 <= c < 0xE000]

# The bits of CharClasses.java.
KINDS = {
    1: r"[\p{Lu}\p{Lt}]",
    2: r"\p{Ll}",
    4: r"[\p{Lm}\p{Lo}]",
    8: r"\p{M}",
    16: r"\p{N}",
    32: r"[^\S\r\n]",
    64: r"[\r\n]",
    128: r"[\p{P}\p{S}]",
}
OTHER, NEW_NUMBER, WORD, NFC_ACTIVE, NFC_BASE, HAN = 256, 512, 1024, 2048, 4096, 8192


def matching(pattern: str) -> set[str]:
    split = tokenizers.pre_tokenizers.Split(tokenizers.Regex(pattern + "+"), "removed", invert=True)
    return {c for piece, _ in split.pre_tokenize_str("".join(CHARACTERS)) for c in piece}


def numeric() -> set[str]:
    digits = tokenizers.pre_tokenizers.Digits(individual_digits=True)
    return {c for c in CHARACTERS if len(digits.pre_tokenize_str(c + c)) == 2}


def word_characters() -> set[str]:
    probe = tokenizers.Tokenizer(tokenizers.models.BPE())
    probe.add_tokens([tokenizers.AddedToken("<w>", single_word=True, normalized=False)])
    return {c for c in CHARACTERS if not probe.encode("<w>" + c).ids}


def normalization_sets() -> tuple[set[str], set[str]]:
    """Characters that NFC may move, replace or absorb, and those that may absorb them."""
    nfc = tokenizers.normalizers.NFC().normalize_str
    nfd = tokenizers.normalizers.NFD().normalize_str
    active: set[str] = set()
    bases: set[str] = set()
    for c in CHARACTERS:
        parts = nfd(c)
        if nfc(c) != c:
            active.add(c)
        elif parts != c:
            bases.update((c, parts[0]))
            active.update(parts[1:])
        elif unicodedata.combining(c) and nfd("\u0345" + c + "\u0334") != "\u0345" + c + "\u0334":
            active.add(c)
    return active, bases


def char_classes() -> str:
    flags = dict.fromkeys(CHARACTERS, 0)
    for bit, pattern in KINDS.items():
        for c in matching(pattern):
            flags[c] = bit
    for c in numeric():
        flags[c] = flags[c] or NEW_NUMBER
    flags = {c: kind or OTHER for c, kind in flags.items()}
    active, bases = normalization_sets()
    for bit, members in ((WORD, word_characters()), (NFC_ACTIVE, active), (NFC_BASE, bases), (HAN, matching(r"\p{Han}"))):
        for c in members:
            flags[c] |= bit
    starts = [c for before, c in zip([""] + CHARACTERS, CHARACTERS) if flags.get(before) != flags[c]]
    runs = [f"{ord(c):x}:{flags[c]:x}" for c in starts]
    lines = [" ".join(runs[i : i + 10]) + "\n" for i in range(0, len(runs), 10)]
    return HEADER + "# FIRST:BITS in hexadecimal. A run lasts until the next.\n" + "".join(lines)


def model_types() -> str:
    rebuilt = {"GPT2Tokenizer", "Qwen2Tokenizer", "Qwen3_5Tokenizer", "LlamaTokenizer", "GemmaTokenizer"}
    lines = []
    for model_type, registered in sorted(auto.TOKENIZER_MAPPING_NAMES.items()):
        name = (registered or "").removesuffix("Fast")
        if name in ("TokenizersBackend", "MistralCommonBackend"):
            lines.append(f"{model_type} TokenizersBackend always\n")
        elif name in rebuilt:
            distrusted = model_type in auto.MODELS_WITH_INCORRECT_HUB_TOKENIZER_CLASS
            lines.append(f"{model_type} {name} {'always' if distrusted else 'default'}\n")
    return HEADER + "# MODEL_TYPE CLASS WHEN, where 'always' overrules tokenizer_class.\n" + "".join(lines)


if __name__ == "__main__":
    (RESOURCES / "char-classes.txt").write_text(char_classes())
    (RESOURCES / "model-types.txt").write_text(model_types())
