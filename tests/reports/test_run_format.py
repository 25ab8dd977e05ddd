"""The schemas, the page that documents them, and the runs that must follow both."""

import gzip
import json
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from invented import SMALL, write_run
from jsonschema import Draft202012Validator, ValidationError
from judging import edit

from reports.load import Judged, load_run, open_run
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
def test_an_archived_run_follows_the_schemas_once_migrated(
    validate: Validate, judged_archive: Judged, folder: Path
) -> None:
    for name in ("run", "verdicts"):
        validate(name, json.loads((judged_archive[folder] / f"{name}.json").read_bytes()))
    info = open_run(folder, judged_archive).info
    assert [str(arm.id) for arm in info.arms.values()] == list(info.arms)
    assert not info.machine.emulated


@pytest.mark.parametrize("folder", ARCHIVED, ids=lambda folder: folder.name)
def test_an_archived_run_opens_without_the_program(folder: Path) -> None:
    stored = json.loads((folder / "verdicts.json").read_bytes())["claims"]
    assert [
        (str(claim.baseline.id), claim.verdict.outcome) for claim in load_run(folder).claims
    ] == [(claim["baseline"], claim["outcome"]) for claim in stored]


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


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda info: info.update(schema=1), "2 was expected"),
        (lambda info: info.pop("self_check"), "'self_check' is a required"),
        (lambda info: info["machine"].pop("disabled_tiers"), "'disabled_tiers' is a required"),
        (lambda info: info["arms"]["q8_0/r4@avx2"].pop("id"), "'id' is a required"),
        (lambda info: info["plan"]["claims"][0].pop("typed_baseline"), "'typed_baseline' is a"),
        (lambda info: info["plan"]["cells"][0]["workload"].update(depth=0), "not valid under any"),
    ],
)
def test_the_schema_of_a_run_is_stricter_than_the_reader(
    validate: Validate, tmp_path: Path, change: Callable[[dict], object], message: str
) -> None:
    run = write_run(tmp_path, SMALL)
    edit(run / "run.json", change)
    load_run(run)
    with pytest.raises(ValidationError, match=message):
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
