"""CSV, JSON and SQL, the samples that people really have, and refusals in any form."""

import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from reading import CSV_HEAD, HEAD, fields, rates, read, refusal

from reports.imports.results import import_results
from reports.imports.run_file import stored_json
from reports.stored.schemas import imported_schemas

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
BAD_FILES = [
    (HEAD + "|m|pp8|fast|", "line 3: t/s: 'fast'"),
    (HEAD + "|m|pp8|-3.5|", "line 3: t/s: '-3.5'"),
    (HEAD + "|m|pp8||", "line 3: t/s: there is no figure"),
    (HEAD + "|m|xx8|3.5|", "line 3: 'xx8' is not a test"),
    (HEAD + "|m|pp8|3.5|\n|m|tg", "line 4: 2 values under the 3 headings"),
    ("|m|pp8|3.5|\n" + HEAD, "line 1: a row with no headings"),
    ("|test|t/s|t/s|\n|pp8|1|2|", "line 1: two columns are named 't/s'"),
    (HEAD + "|m|pp8|3.5|\n" + CSV_HEAD, "line 4: CSV follows a Markdown table"),
    (CSV_HEAD + "m,8,0,1000000000,8,5\n", "line 2: 6 values under the 5 headings"),
    (CSV_HEAD + 'm,8,0,1000000000,"8.0', "line 2: a quote opens"),
    (CSV_HEAD + '"m\nn",8,0,1000000000,8\nm,8,0,1,x\n', "line 4: avg_ts: 'x'"),
    (CSV_HEAD + "m,8,0,1000000000,8.000.000\n", "thousands separator"),
    ('[\n{"n_gen": 8, "avg_ts": 2},\n{"n_gen": 8,', "line 3: the object that opens"),
    ('[\n{"n_gen": 8, "avg_ts": 2},\n', "line 1: the list that opens"),
    ('{"n_gen": 8,\n"avg_ts": 2 3}', "line 2: not JSON"),
    ('{"n_gen": 8, "samples_ns": [0]}', "line 1: samples_ns: '0' is not a time"),
    ('{"n_gen": 8, "avg_ts": 2}\n"n_gen": 8', "line 2: '\"n_gen\": 8' is outside any JSON"),
    ('{"avg_ts": ' + "[" * 100_000 + "}", "nested too deeply"),
    ("INSERT INTO test (n_gen, avg_ts) VALUES ('8', '2", "line 1: the INSERT is not a whole"),
    (
        "|a|b|\n|-|-|\n\n|type|t/s|\n|-|-|\n|q|1.5|",
        "results; the table at line 4 is left out: it needs",
    ),
    (HEAD, "no rows"),
    (" \n", "it is empty"),
    ("hello", "found no results"),
    ("PK\3\4", "save the sheet as CSV"),
    (b"\x1f\x8b\x08", "unpack it first"),
    (HEAD + "|m\0|pp8|1.5|", "it is not text in"),
    (HEAD + "|m\0|pp8|1.50|", "it is not text in UTF"),
    (b"\x7fELF" + bytes(range(256)), "it is not text"),
]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_is_stored(shared, name):
    path = shared / "samples" / name
    stored = stored_json(import_results(path.read_bytes(), path)).decode()
    run = json.loads(stored)
    rows = run["imported"]["rows"]
    count, test, figure = SAMPLES[name]
    assert len(rows) == count
    assert rows[0]["test"].startswith(test)
    assert (rows[0]["tokens_per_second"] or rows[0]["ns"]) == pytest.approx(figure, rel=1e-5)
    assert {row["on_gpu"] for row in rows} == {"rocm" in name}
    Draft202012Validator(imported_schemas()["imported.schema.json"]).validate(run)
    assert run["imported"]["file"] == Path(name).name
    assert not any(private in stored for private in ("models/", '"host', str(shared)))


def test_a_malformed_sample_is_refused(shared):
    sample = shared / "samples/llama-bench/raptorlake-2023-columns.csv"
    assert "line 2: 27 values under the 26 headings" in refusal(sample.read_bytes())


@pytest.mark.parametrize(("text", "cause"), BAD_FILES, ids=[cause for _, cause in BAD_FILES])
def test_a_refusal_names_the_line_and_the_cause(text, cause):
    assert cause in refusal(text)


@pytest.mark.parametrize(
    "content",
    [
        CSV_HEAD + '"a, ""b""",1024,0,2000000000,512.5\n',
        "sep=;\r\nMy results;;\r\n\r\nn_prompt;n_gen;avg_ns;avg_ts;;\r\n"
        "1.024;0;2.000.000.000;512,5;;\r\n;;;;;\r\nTotal;0;1;1;;\r\n",
        b"model\ttest\tt/s\nm\tpp1024\t512,00 \xb1 0,10\n",
    ],
)
def test_what_spreadsheets_save(content):
    assert rates(content) == [("pp1024", 512)]


def test_a_fence_around_csv_is_passed_over():
    assert read("```csv\n" + CSV_HEAD + "m,8,0,1000000000,8\n```\n").notes == []


def test_a_time_that_a_spreadsheet_rounded_yields_to_the_rate():
    assert rates(CSV_HEAD + "m,64,0,4.69E+08,137.07") == [("pp64", 137.07)]


def test_csv_repeats_merged_cells_but_not_those_that_llama_bench_left_empty():
    head = "model_type,backends,gpu_info,n_gen,avg_ts\nm,CUDA,A100,8,1\n"
    assert fields(head + ",,,16,2", "model", "gpu", "on_gpu")[1] == ("m", "A100", True)
    assert fields(head + "m,CUDA,,16,2", "gpu", "on_gpu")[1] == ("", False)


def test_json_takes_the_rate_from_the_samples_and_passes_over_a_log():
    (row,) = read(
        "ggml: found 0 devices\n{% if tools %}\n[\nloading\n"
        '{"n_prompt": 0, "n_gen": 4, "avg_ts": 2.67, "samples_ns": [1e9, "3e9"]}]'
    ).rows
    assert (row.tokens_per_second, row.reported_tokens_per_second) == (2, 2.67)
    assert row.spread == pytest.approx(0.7071, abs=1e-4)


def test_sql_is_read_and_not_run():
    text = (
        "CREATE TABLE IF NOT EXISTS llama_bench (\n  avg_ts REAL\n);\n\n"
        "INSERT INTO llama_bench (model_type, n_prompt, n_gen, avg_ns, avg_ts) "
        "VALUES ('it''s (a, b)', '8', '0', '2000000000', '4.000000');\nDROP TABLE llama_bench;"
    )
    assert fields(text, "model", "test", "tokens_per_second") == [("it's (a, b)", "pp8", 4)]


def test_the_schema_is_current_and_documented(root):
    schema = json.loads((root / "docs/schema/imported.schema.json").read_bytes())
    assert schema == imported_schemas()["imported.schema.json"]
    manual = (root / "docs/import.md").read_text(encoding="utf-8")
    names = {
        name for record in (schema, *schema["$defs"].values()) for name in record["properties"]
    }
    assert {name for name in names if f"`{name}`" not in manual} == set()
