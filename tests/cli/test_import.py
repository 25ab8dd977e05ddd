"""`import` through the program. tests/imports/ has the readers' tests."""

import json

TABLE = "| model | test | t/s |\n|---|---|---|\n| café 1B Q4_0 | pp512 | 1234.50 ± 1.25 |\n"


def test_a_table_is_stored_shown_and_never_overwritten(tierbench, tmp_path):
    (tmp_path / "-t.md").write_text(TABLE, encoding="utf-8")
    arguments = ["import", "--out", "run", "--cpu", "Xeon 8480", "--json", "--", "-t.md"]
    printed = tierbench(*arguments, cwd=tmp_path).stdout
    assert json.loads(printed)["rows"][0]["tokens_per_second"] == 1234.5
    stored = (tmp_path / "run/run.json").read_bytes()
    assert json.loads(stored)["version"] == tierbench("--version").stdout.strip()
    assert tierbench("show", tmp_path / "run", "--json").stdout == printed
    for flags in ([], ["--markdown"]):
        text = tierbench("show", tmp_path / "run", *flags).stdout
        assert all(part in text for part in ("unpaired", "café", "Xeon 8480", "1234.50"))
    assert "already holds a run" in tierbench(*arguments, cwd=tmp_path, status=2).stderr
    assert (tmp_path / "run/run.json").read_bytes() == stored


def test_a_bad_row_is_refused_with_its_place(tierbench, tmp_path):
    (tmp_path / "t.md").write_text(TABLE + "| m | tg128 | fast |\n", encoding="utf-8")
    message = tierbench("import", "t.md", status=2, cwd=tmp_path).stderr
    assert message == "tierbench: t.md: line 4: t/s: 'fast' is not a positive number\n"
    assert [file.name for file in tmp_path.iterdir()] == ["t.md"]


def test_old_and_new_kinds_of_row_are_reported_and_compared(tierbench, root, tmp_path):
    tierbench("import", root / "tests/imports/cases/sweep-bench.md", "--out", tmp_path / "sweep")
    for command in ("report", "compare"):
        out = tmp_path / command
        tierbench(command, root / "tests/imports/released", tmp_path / "sweep", "--out", out)
        pages = "".join(page.read_text(encoding="utf-8") for page in out.rglob("*.html"))
        assert all(part in pages for part in ("56.8 tok/s", "tg128 @ d512", "llama-sweep-bench"))
