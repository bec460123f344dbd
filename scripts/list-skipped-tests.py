#!/usr/bin/env python3
"""Lists the tests that Maven's reports show as skipped, under each reason. `mvn verify` ends with it."""

import re
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent


def skipped_by_reason() -> dict[str, set[str]]:
    tests: dict[str, set[str]] = defaultdict(set)
    for report in ROOT.glob("*/target/*-reports/TEST-*.xml"):
        for case in ElementTree.parse(report).iter("testcase"):
            for skipped in case.iter("skipped"):
                # An assumption's words may be only in its stack trace.
                said = (skipped.get("message") or skipped.text or "no reason was given").strip().splitlines()[0]
                reason = said.rpartition("Assumption failed: ")[2]
                # Without its parameters, a method is listed once however many of its cases were skipped.
                method = re.split(r"[(\[{]", case.get("name", ""))[0]
                tests[reason].add(f"{case.attrib['classname'].rpartition('.')[2]}.{method}".rstrip("."))
    return tests


def main() -> None:
    skipped = skipped_by_reason()
    if not skipped:
        print("No test was skipped.")
    for reason, tests in sorted(skipped.items()):
        print(f"Skipped because {reason}:", *sorted(tests), sep="\n  ")


if __name__ == "__main__":
    main()
