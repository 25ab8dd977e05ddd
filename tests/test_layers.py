"""Imports go one way, in the order that docs/architecture.md gives."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def test_a_folder_of_the_harness_includes_only_those_above_it():
    house = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    order = re.findall(r"^  (\w+)/ ", house, re.MULTILINE)
    harness = ROOT / "harness"
    assert sorted(order) == sorted(each.name for each in harness.iterdir() if each.is_dir())
    for source in [*harness.rglob("*.h"), *harness.rglob("*.cpp")]:
        below = order[order.index(source.relative_to(harness).parts[0]) + 1 :]
        included = re.findall(r'^#include "(\w+)/', source.read_text("utf-8"), re.MULTILINE)
        assert not set(included) & set(below), source
