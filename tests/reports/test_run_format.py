"""The schemas, the page that documents them, and the runs that must follow both."""

import gzip
import json
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from invented import SMALL, edit, write_run
from jsonschema import Draft202012Validator, ValidationError

from reports.load import load_run
from reports.stored.schemas import schemas

ROOT = Path(__file__).resolve().parents[2]
ARCHIVED = sorted(path.parent for path in ROOT.glob("results/**/run.json"))
Validate = Callable[[str, object], None]
MANUAL = (ROOT / "docs/run-format.md").read_text(encoding="utf-8")


def stored_schema(name: str) -> dict[str, object]:
    schema: dict[str, object] = json.loads((ROOT / "docs/schema" / name).read_text())
    return schema


def check_run(validate: Validate, folder: Path) -> None:
    for name in ("run", "verdicts"):
        validate(name, json.loads((folder / f"{name}.json").read_bytes()))
    (samples,) = folder.glob("samples.jsonl*")
    data = samples.read_bytes()
    for line in (gzip.decompress(data) if samples.suffix == ".gz" else data).splitlines():
        validate("sample", json.loads(line))
    load_run(folder)


def field_names(schema: object) -> Iterator[str]:
    if isinstance(schema, dict):
        yield from schema.get("properties", ())
        for definition in schema.get("$defs", {}).values():
            yield from field_names(definition)


@pytest.mark.parametrize("folder", ARCHIVED, ids=lambda folder: folder.name)
def test_an_archived_run_follows_the_schemas(validate: Validate, folder: Path) -> None:
    check_run(validate, folder)


def test_the_invented_runs_follow_the_schemas(
    validate: Validate, varied_run: Path, tmp_path: Path
) -> None:
    check_run(validate, varied_run)
    check_run(validate, write_run(tmp_path, SMALL))


def test_the_schemas_refuse_an_unknown_field(validate: Validate, tmp_path: Path) -> None:
    run = write_run(tmp_path, SMALL)
    edit(run / "verdicts.json", lambda verdicts: verdicts["cells"][0]["workload"].update(extra=1))
    with pytest.raises(ValidationError, match="'extra' was unexpected"):
        check_run(validate, run)


def test_the_stored_schemas_are_current() -> None:
    for name, schema in schemas().items():
        Draft202012Validator.check_schema(schema)
        assert stored_schema(name) == schema, "run: python -m reports.stored.schemas docs/schema"


def test_every_field_is_documented() -> None:
    fields = {name for schema in schemas().values() for name in field_names(schema)}
    assert {"schema", "pass", "highest_isa"} <= fields
    assert {name for name in fields if f"`{name}`" not in MANUAL} == set()


def test_the_pandas_example_runs(varied_run: Path) -> None:
    (example,) = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    printed = subprocess.check_output([sys.executable, "-c", example], cwd=varied_run, text=True)
    assert re.search(r"prefill +3\.80* +4\.10* +2\.90*\n", printed)
