"""Numbers, encodings, and text that is stored."""

from pathlib import Path

import pytest
from reading import HEAD, fields, rates, read, refusal

from reports.imports.numbers import NumberReader
from reports.imports.render import as_markdown
from reports.imports.results import import_results
from reports.imports.text import storable
from reports.load import InputError


@pytest.mark.parametrize(
    "text", ["1234.5", "1234,5", "1,234.5", "1.234,5", "1 234,5", "1'234.5", "1,2345E+03"]
)
def test_every_convention_is_read(text):
    assert NumberReader().number(text) == 1234.5


@pytest.mark.parametrize(
    "text", ["", "-1", "nan", "inf", "1e999", "1.2.3", "12,34.5", "12 5", "0x10", "5x", "1_0", "."]
)
def test_what_is_no_positive_number_is_refused(text):
    with pytest.raises(InputError):
        NumberReader().number(text)


def test_an_ambiguous_number_follows_its_file_or_is_refused():
    assert rates(HEAD + "|m|pp1|1,234 ± 0.5|") == [("pp1", 1234)]
    assert rates(HEAD + "|m|pp1|1,234 ± 0,5|") == [("pp1", 1.234)]
    assert "line 3: t/s: '1,234' may have" in refusal(HEAD + "|m|pp1|1,234|")
    assert rates('{"n_gen": 8, "avg_ts": 1.234}') == [("tg8", 1.234)]


def test_a_list_in_a_setting_is_no_number():
    assert fields("|ser|test|t/s|\n|4,1|pp8|2.50|", "settings") == [{"ser": "4,1"}]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        HEAD + "| café 1B Q4_0 | pp512 | 1234.50 ± 1.25 |\n",
        HEAD + "| café 1B Q4_0 | pp512 | 1234.50 ± 1.25 | \n",
        "test,t/s\npp8,1.50\n",
        "\x1b[1;32m...\x1b[0m\n" * 50 + "#=%$~^&*\n" * 50 + HEAD + "|é|pp8|1.50 ± 0.10|",
    ],
    ids=["table", "odd length", "tiny", "noisy log"],
)
def test_an_encoding_changes_nothing(text, encoding):
    assert read(text.replace("\n", "\r\n").encode(encoding)) == read(text)


@pytest.mark.parametrize("name", ["café", "通义千问", "Модель", "a – b 🚀", "Ã©", "辆澄澳键" * 2])
def test_utf8_is_never_taken_for_another_encoding(name):
    assert fields(HEAD + f"|{name}|pp8|1.50 ± 0.10|", "model") == [name]
    assert fields(f"model_type,n_gen,avg_ts\n{name},8,2\n", "model") == [name]


@pytest.mark.parametrize(
    "text",
    [
        "/home/ann/m.gguf",
        r"run C:\Users\ann\m.gguf",
        "C:/Users/ann/m.gguf",
        "~ann/m.gguf",
        '-m "/home/ann b/m.gguf"',
        "BM_read//home/ann/m.gguf",
        "RPC[ann:50052] m.gguf",
    ],
)
def test_no_folder_or_host_is_stored(text):
    assert "m.gguf" in storable(text)
    assert "ann" not in storable(text)


def test_a_benchmarks_arguments_are_no_folders():
    assert storable("BM_copy/8/threads:2") == "BM_copy/8/threads:2"


def test_long_text_is_cut_between_characters():
    assert storable("a" + "é" * 300) == "a" + "é" * 199 + "..."


def test_text_stays_text_in_markdown():
    run = import_results((HEAD + "|<script>\\|x|pp8|1.5|").encode(), Path("a.md"))
    assert "\\<script\\>\\|x" in as_markdown(run)
