"""Writes the JSON Schemas of a run's files into a folder."""

import argparse
import json
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from reports.stored.imported import ImportedFile
from reports.stored.run import RunFile
from reports.stored.samples import SampleLine
from reports.stored.verdicts import VerdictsFile


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def _lines(value: object, depth: int = 0, name: str = "") -> str:
    """JSON with one line for each field of a record."""
    if not isinstance(value, dict):
        return json.dumps(value)
    indent = "  " * depth
    entries = []
    for key, item in value.items():
        text = json.dumps(item) if name == "properties" else _lines(item, depth + 1, key)
        entries.append(f"{indent}  {json.dumps(key)}: {text}")
    return "{\n" + ",\n".join(entries) + f"\n{indent}}}"


def _by_file_name(kinds: dict[str, Any]) -> dict[str, dict[str, object]]:
    return {
        f"{name}.schema.json": {
            "$schema": _Untitled.schema_dialect,
            **TypeAdapter(kind).json_schema(schema_generator=_Untitled),
        }
        for name, kind in kinds.items()
    }


def schemas() -> dict[str, dict[str, object]]:
    """Of a measured run, by file name."""
    return _by_file_name({"run": RunFile, "verdicts": VerdictsFile, "sample": SampleLine})


def imported_schemas() -> dict[str, dict[str, object]]:
    """Of an imported run, by file name."""
    return _by_file_name({"imported": ImportedFile})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for name, schema in (schemas() | imported_schemas()).items():
        (folder / name).write_text(_lines(schema) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
