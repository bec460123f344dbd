"""What a run must show."""

from collections.abc import Sequence

import stack
from traffic import Exchange


class Verdicts:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.passed = True

    def require(self, holds: bool, finding: str) -> None:
        self.lines.append(f"{'ok  ' if holds else 'FAIL'} {finding}")
        self.passed &= holds


def judge_prompts(exchanges: Sequence[Exchange], verdicts: Verdicts) -> None:
    exact = sum(exchange.predicted.prompt == exchange.reported.prompt for exchange in exchanges)
    verdicts.require(exact == len(exchanges), f"prompt tokens exact on {exact} of {len(exchanges)} requests")


def judge_hits(exchanges: Sequence[Exchange], verdicts: Verdicts, unit: int = 1, share: float = 0.99) -> None:
    """`unit` is the block into which Warmpath joins an engine's smaller pages."""
    total = len(exchanges)
    exact = sum(exchange.predicted.cached == exchange.reported.cached // unit * unit for exchange in exchanges)
    hits = sum(exchange.reported.cached >= unit for exchange in exchanges)
    verdicts.require(exact >= share * total, f"cached tokens exact on {exact} of {total} requests")
    verdicts.require(0 < hits < total, f"{hits} of {total} requests hit a cache")


def judge_self_check(verdicts: Verdicts) -> None:
    agreed, differed = (stack.metric("warmpath_self_check_total", result=result) for result in ("agreed", "differed"))
    verdicts.require(agreed > 0 and differed == 0, f"the self-check agreed {agreed:.0f} times, differed {differed:.0f}")
