"""`import`, on files that people really have, and `show` on what it stores."""

import json
from collections.abc import Callable
from pathlib import Path
from subprocess import CompletedProcess

import pytest
from jsonschema import Draft202012Validator

from reports.stored.imported import ImportedFile
from reports.stored.schemas import imported_schemas

Tierbench = Callable[..., CompletedProcess[str]]

TABLE = "| model | test | t/s |\n|---|---|---|\n| café 1B Q4_0 | pp512 | 1234.50 ± 1.25 |\n"

# The number of rows, and the first one's test and figure.
SAMPLES = {
    "llama-bench/haswell-ik-2025.json": (2, "pp512", 512 / 51.626433358),
    "llama-bench/strixhalo-rocm-2025-columns.jsonl": (10, "pp512", 4703.28),
    "llama-bench/xeon8480-mainline-vs-ik.md": (4, "pp512", 228.18),
    "llama-bench/zen3-b9222.csv": (2, "pp64", 64 / 0.468570853),
    "llama-bench/zen3-b9222.json": (2, "pp64", 64 / 0.339539465),
    "llama-bench/zen4-moe-hand-edited.md": (2, "pp512", 480.78),
    "google-benchmark/fib-2019.json": (2, "fib_10", 214.9898),
    "google-benchmark/arrow-2022-repetitions.json": (2, "Int8RowMajor", 88519.53),
}


@pytest.fixture
def table(tmp_path: Path) -> Path:
    path = tmp_path / "table.md"
    path.write_text(TABLE, encoding="utf-8")
    return path


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_is_stored(tierbench: Tierbench, shared: Path, tmp_path: Path, name: str) -> None:
    printed = tierbench("import", shared / "samples" / name, "--out", tmp_path, "--json").stdout
    rows = json.loads(printed)["rows"]
    count, test, figure = SAMPLES[name]
    assert len(rows) == count
    assert rows[0]["test"].startswith(test)
    assert (rows[0]["tokens_per_second"] or rows[0]["ns"]) == pytest.approx(figure, rel=1e-5)
    assert {row["on_gpu"] for row in rows} == {"rocm" in name}

    stored = (tmp_path / "run.json").read_text(encoding="utf-8")
    Draft202012Validator(imported_schemas()["imported.schema.json"]).validate(json.loads(stored))
    assert ImportedFile.model_validate_json(stored).imported.file == Path(name).name
    assert not any(private in stored for private in ("models/", '"host', str(shared)))
    assert tierbench("show", tmp_path, "--json").stdout == printed


def test_a_malformed_sample_is_refused(tierbench: Tierbench, shared: Path, tmp_path: Path) -> None:
    sample = shared / "samples/llama-bench/raptorlake-2023-columns.csv"
    message = tierbench("import", sample, status=2, cwd=tmp_path).stderr
    assert f"{sample.name}: line 2: 27 values under the 26 headings" in message
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_an_encoding_changes_nothing(tierbench: Tierbench, table: Path, encoding: str) -> None:
    plain = tierbench("import", table, "--json").stdout
    table.write_bytes(TABLE.replace("\n", "\r\n").encode(encoding))
    assert tierbench("import", table, "--json").stdout == plain


def test_a_run_is_never_overwritten(tierbench: Tierbench, table: Path, tmp_path: Path) -> None:
    for _ in range(2):
        tierbench("import", table, cwd=tmp_path)
    first, _ = sorted(tmp_path.glob("results/imported/*"))
    before = (first / "run.json").read_bytes()
    refusal = tierbench("import", table, "--out", first, "--cpu", "Other", status=2).stderr
    assert "already holds a run" in refusal
    assert (first / "run.json").read_bytes() == before


def test_show_marks_it(tierbench: Tierbench, table: Path, tmp_path: Path) -> None:
    tierbench("import", table, "--out", tmp_path / "run", "--cpu", "Xeon 8480")
    for flags in ([], ["--markdown"]):
        text = tierbench("show", tmp_path / "run", *flags).stdout
        assert all(part in text for part in ("imported", "unpaired", "Xeon 8480", "1234.50"))
    file = tmp_path / "run/run.json"
    file.write_bytes(file.read_bytes().replace(b'"schema": 1', b'"schema": 2'))
    assert "schema 2 is newer" in tierbench("show", file, status=2).stderr


def test_the_schema_is_current_and_documented(root: Path) -> None:
    schema = json.loads((root / "docs/schema/imported.schema.json").read_bytes())
    assert schema == imported_schemas()["imported.schema.json"]
    manual = (root / "docs/archive.md").read_text(encoding="utf-8")
    fields = {
        name for record in (schema, *schema["$defs"].values()) for name in record["properties"]
    }
    assert {name for name in fields if f"`{name}`" not in manual} == set()
