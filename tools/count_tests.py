"""Counts individual test cases for tools/test. A test that was skipped counts as failed."""

from __future__ import annotations

import argparse
import json
import sys
import unittest
import urllib.parse
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree


class Counts(NamedTuple):
    passed: int = 0
    failed: int = 0


def add(parts: list[Counts]) -> Counts:
    return Counts(sum(part.passed for part in parts), sum(part.failed for part in parts))


def settle(counts: Counts, succeeded: bool) -> Counts:
    """A crash, a build error or a program without tests names no failing case, so it counts as one."""
    return counts if counts.failed or (succeeded and counts.passed) else Counts(counts.passed, 1)


class CountingResult(unittest.TextTestResult):
    passed = 0

    def addSuccess(self, test: unittest.TestCase) -> None:
        super().addSuccess(test)
        self.passed += 1


def run_unittests(folder: Path) -> Counts:
    suite = unittest.defaultTestLoader.discover(str(folder), "*_test.py")
    planned = suite.countTestCases()
    result_class: Any = CountingResult
    result: Any = unittest.TextTestRunner(resultclass=result_class).run(suite)
    return settle(Counts(result.passed, planned - result.passed), result.wasSuccessful())


def count_xml(path: str) -> Counts:
    try:
        cases = list(ElementTree.parse(path).iter("testcase"))
    except (OSError, ElementTree.ParseError):
        return Counts()
    failed = sum(
        case.get("status") == "notrun" or any(child.tag in ("failure", "error", "skipped") for child in case)
        for case in cases
    )
    return Counts(len(cases) - failed, failed)


def count_program(result: dict[str, Any]) -> Counts:
    uris = [file.get("uri", "") for file in result.get("testActionOutput", []) if file["name"] == "test.xml"]
    counts = add([count_xml(urllib.parse.unquote(uri.removeprefix("file://"))) for uri in uris])
    return settle(counts, result.get("status") == "PASSED")


def count_bazel(events: Path) -> Counts:
    """The events name this run's test.xml files, where bazel-testlogs also has those of deleted or unbuilt tests."""
    # If Bazel died, its last line is cut short.
    messages = [json.loads(line) for line in events.read_text(encoding="utf-8").split("\n")[:-1]]
    return add([count_program(message["testResult"]) for message in messages if "testResult" in message])


def count_step(status: Path) -> Counts:
    events, stored, counts = status.with_suffix(".events"), status.with_suffix(".counts"), Counts()
    if events.exists():
        counts = count_bazel(events)
    elif stored.exists():
        counts = Counts(*json.loads(stored.read_text()))
    counts = settle(counts, status.read_text().strip() == "0")
    print(f"test: {status.stem}: {counts.passed} of {sum(counts)}", file=sys.stderr)
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser("run", help="run a folder's *_test.py, and store the counts")
    run.add_argument("folder", type=Path)
    run.add_argument("counts", type=Path)
    total = commands.add_parser("total", help="add up the steps: each NAME.status, with NAME.counts or NAME.events")
    total.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    if arguments.command == "run":
        counts = run_unittests(arguments.folder)
        arguments.counts.write_text(json.dumps(counts))
    else:
        counts = settle(add([count_step(status) for status in sorted(arguments.folder.glob("*.status"))]), True)
        print(f"{counts.passed} passed, {counts.failed} failed")
    return 1 if counts.failed else 0


if __name__ == "__main__":
    sys.exit(main())
