"""llama-bench's tables as people paste and edit them."""

import pytest
from reading import HEAD, case, fields, rates, read, refusal

ROW = "|m|pp8|1.50|\n"
TABLE = HEAD + ROW


def test_a_thread():
    results = read(
        "I ran `llama-bench | tee log`, on two builds.\n\n**main**\n```\n"
        + HEAD
        + "==== Repacked 225 tensors\n"
        "| llama 8B Q4_K - Medium | pp 512 | 10.50 ± 0.21 |\n\nbuild: abc (1)\n```\n"
        "| threads | watts |\n|--|--|\n| 4 | 65 |\n\nThis PR:\n"
        "> model | fa | test | t/s\n> --|--|--|--\n"
        "> m | 1 | tg128 @ d2048 | **3.25 +/- 0.01** (+5%)\n"
        "> m | 0 | pp512+tg128 | OOM\n> m | 0 | tg32@pp64 | 2.5\n"
    )
    first, second, third, fourth = results.rows
    assert (first.test, first.format, first.build) == ("pp512", "q4_k", "abc (1)")
    assert (first.heading, first.spread) == ("main", pytest.approx(0.02))
    assert (second.depth, second.phase, second.tokens_per_second) == (2048, "decode", 3.25)
    assert (second.heading, second.build, second.settings) == ("This PR", "", {"flash_attn": "1"})
    assert (third.phase, third.tokens_per_second, third.error) == (
        None,
        None,
        "its cell says 'OOM'",
    )
    assert fourth.test == "tg32 @ d64"
    assert results.notes == ["the table at line 12 is left out: it has no test or no t/s"]


def test_a_command_or_a_log_is_no_heading():
    assert fields("Before:\n  --threads 24\n......\n" + TABLE, "heading") == ["Before"]


def test_a_column_for_each_build_or_test():
    builds = "|test|t/s (main)|t/s PR|Speedup|\n|-|-|-|-|\n|pp8|1.5|3.0|2.0|"
    assert fields(builds, "build", "tokens_per_second") == [("main", 1.5), ("PR", 3)]
    assert rates("|model|TG-128 t/s|pp512|\n|-|-|-|\n|m|2.5|40|") == [("tg128", 2.5), ("pp512", 40)]
    both = "|cpu|PP-512 (Q8_0)|pp512 t/s (PR)|pp512 speedup|pp512 (ms)|\n|-|-|-|-|-|\n|a|1|2|2|9|"
    assert fields(both, "test", "build") == [("pp512", "Q8_0"), ("pp512", "PR")]


def test_no_row_is_taken_for_a_header_of_tests():
    ruled = HEAD + "|m|pp8|2.5 +/- 0.1|\n|-|-|-|\n|m|tg8|OOM|\n|-|-|-|\n"
    for text in (ruled, "model\ttest\tt/s\nm\tpp8\t2.5 +/- 0.1\nm\ttg8\tOOM\n"):
        assert rates(text) == [("pp8", 2.5), ("tg8", None)]


def test_a_gpu_is_told_from_a_build_for_one():
    rows = ["CUDA|99", "CUDA|0", "Zen4|99", "Metal,BLAS|", "Vulkan0|99"]
    text = "|backend|ngl|test|t/s|\n" + "".join(f"|{row}|pp8|1|\n" for row in rows)
    assert fields(text, "on_gpu") == [True, False, False, True, True]
    assert fields("|ngl|test|t/s|\n|99|pp8|1|\n|0|pp8|1|", "on_gpu") == [True, False]
    assert fields("|backend|GPU|test|t/s|\n|CUDA|A100|pp8|1|", "on_gpu") == [True]


@pytest.mark.parametrize(
    "table",
    [
        "|Back-end|pp8|\n|Zen4|1|\n|CUDA|2|",
        "|Platform|pp8|\n|ARM_NEON|1|\n|Metal|2|",
        "|CPU|threads|pp8|\n|Ryzen w/ Radeon Graphics|8|1|\n|RTX-4080|-|2|",
        "|test|t/s (no GPU)|t/s (CPU+GPU)|\n|pp8|1|2|",
    ],
)
def test_a_gpu_is_told_from_other_columns(table):
    assert fields(table, "on_gpu") == [False, True]


def test_emptied_cells_repeat_the_row_above():
    first, second = read(case("ditto-cells.md")).rows
    assert (second.test, second.tokens_per_second, second.on_gpu) == ("tg128", 120, True)
    assert (second.model, second.settings) == (first.model, {"n_gpu_layers": "99"})


@pytest.mark.parametrize("cells", ['"|"|"', "〃|〃|〃", "^|same|↑", "m||", "||99", "|CUDA|"])
def test_each_way_to_repeat_a_cell(cells):
    text = f"|model|backend|fa|test|t/s|\n|m|CUDA|99|pp8|1|\n|{cells}|tg8|2|"
    if cells == "|CUDA|":  # an empty cell after a filled one may really be empty
        assert fields(text, "model", "settings")[1] == ("m", {})
    else:
        assert fields(text, "model", "on_gpu", "settings")[1] == ("m", True, {"flash_attn": "99"})


def test_figures_and_remarks_do_not_repeat():
    text = "|model|test|t/s a|t/s b|notes|\n|m|pp8|1|2|hot|\n||tg8|3|||"
    assert fields(text, "tokens_per_second", "settings")[2:] == [(3, {}), (None, {})]
    assert "is not a positive number" in refusal(TABLE + '|m|tg8|"|')


def test_a_depth_column_applies_to_every_test():
    expected = [("pp512", 100), ("tg128", 12), ("pp512 @ d4096", 70), ("tg128 @ d4096", 9)]
    assert rates(case("wide-with-depth.md")) == expected
    assert rates("|test|depth|t/s|\n|tg8|d64|1|") == [("tg8 @ d64", 1)]
    assert "but the depth is 32" in refusal("|test|depth|t/s|\n|tg8 @ d64|32|1|")


def test_no_column_is_dropped():
    text = "| |rtr|test|commit|pp8|\n|-|-|-|-|-|\n|Before fix|1|warm|abc|2.5|"
    settings = {"column_1": "Before fix", "rtr": "1", "test_name": "warm"}
    assert fields(text, "settings", "build") == [(settings, "abc")]
    assert fields("|commit|test|t/s (fa)|\n|abc|pp8|1|", "build") == ["abc, fa"]


def test_a_build_above_its_table():
    expected = [(100, "aaaa111 (5001)"), (130, "bbbb222 (5002)")]
    assert fields(case("build-above.md"), "tokens_per_second", "build") == expected


@pytest.mark.parametrize(
    ("layout", "builds"),
    [
        ("T a T b", ["a", "b"]),
        ("T log a T log b", ["a", "b"]),
        ("a T b T", ["a", "b"]),
        ("a label T b label T", ["a", "b"]),
        ("label a T label b T", ["a", "b"]),
        ("title a T title b T", ["a", "b"]),
        ("a T a b T b", ["a", "b"]),
        ("T a T", ["a", ""]),
        ("T T b", ["", "b"]),
        ("T label b T", ["", "b"]),
        ("T a b T", ["a", "b"]),
        ("T a title T title b T", ["a", "", "b"]),
        ("a log T b log T", ["b", ""]),
        ("T loading T", ["", ""]),
        ("T row", ["a"]),
    ],
)
def test_each_table_gets_its_own_build(layout, builds):
    parts = {
        "T": TABLE,
        "a": "\nbuild: a\n",
        "b": "\n**build:** `b`\n",
        "log": "ggml_init: found 0 devices\n",
        "label": "\n**A label**\n",
        "title": "\n### A title\n",
        "loading": "build: 12 (abcdef1) with cc 12.2 for x86_64-linux-gnu\n",
        "row": "| build: a | | |\n",
    }
    assert fields("".join(parts[part] for part in layout.split()), "build") == builds


def test_a_build_of_no_table_is_noted():
    assert read("build: a\n" + TABLE + "build: b").notes == [
        "the build at line 1 is beside no table"
    ]


def test_a_fence_is_no_part_of_the_build():
    assert fields(case("fence-after-build.md"), "build") == ["aaaa111 (5001)"]


def test_a_fence_is_no_cell():
    assert rates("```\n" + HEAD + "|m|pp8|1.50|```") == [("pp8", 1.5)]


def test_a_pipe_in_a_cell():
    (row,) = read(case("pipe-in-a-cell.md")).rows
    assert (row.test, row.tokens_per_second) == ("pp512", 100)
    assert row.settings == {"ot": "ffn_(up|down)_exps=CPU"}
    for pattern in (r"blk\.1\..*up.*|.*down=CPU", r"(a|b)\.(c|d)=CUDA0;e|f=CPU"):
        assert fields(f"|ot|test|t/s|\n|{pattern}|pp8|1|", "settings") == [{"ot": pattern}]
    assert fields(HEAD + "|`a|b`|pp8|1|", "model") == ["a|b"]
    assert "4 values under the 3" in refusal("|ot|test|t/s|\n|x=CPU|1|pp8|1|")


def test_rows_that_label_others():
    expected = [("pp512", 100, "before"), ("pp512", 130, "after")]
    assert fields(case("label-rows.md"), "test", "tokens_per_second", "heading") == expected
    short = "# Zen 4\n" + HEAD + "| *fa off* |\n" + ROW + "\n" + TABLE
    assert fields(short, "heading") == ["Zen 4: fa off", "Zen 4"]


def test_a_label_ends_the_repeating_of_its_column():
    assert fields(TABLE + "|**n**|||\n||pp8|2|", "model", "heading") == [("m", ""), ("", "n")]


def test_before_and_after_with_no_unit():
    results = read(case("before-after.md"))
    found = [(row.test, row.tokens_per_second, row.build, row.threads) for row in results.rows]
    assert found == [("pp512", 100, "Before", 8), ("pp512", 150, "After", 8)]
    assert results.notes == ["the table at line 1 names no unit; t/s is assumed"]
    named = "|test|rtr|AVX2|VNNI|Speedup|\n|-|-|-|-|-|\n|pp8|1|1.5 ± 0.1|3.0|2.0|"
    assert fields(named, "build", "settings") == [("AVX2", {"rtr": "1"}), ("VNNI", {"rtr": "1"})]


@pytest.mark.parametrize(
    "table",
    ["|Task|Before (ms)|After (ms)|\n|-|-|-|\n|pp8|2.5|1.5|", "|Task|Before|\n|-|-|\n|link|2.5|"],
)
def test_other_quantities_are_no_rates(table):
    assert "the table at line 1 is left out" in refusal(table)
    assert rates(f"{table}\n\n{TABLE}") == [("pp8", 1.5)]


@pytest.mark.parametrize(
    "cell",
    [
        "**150**",
        "<b>150</b>",
        "`150`",
        "_150_",
        "[150](http://a.b)",
        "150&nbsp;t/s",
        "150<br>(+5%)",
    ],
)
def test_markup_around_a_figure(cell):
    assert rates(HEAD + f"|m|pp8|{cell}|") == [("pp8", 150)]


@pytest.mark.parametrize("cell", ["100<br>150", "~~100~~ 150", "150<sup>1</sup>", "100 -> 150"])
def test_two_numbers_in_a_cell_are_refused(cell):
    assert "is not a positive number" in refusal(HEAD + f"|m|pp8|{cell}|")


def test_what_follows_a_table_and_is_no_row():
    smi = "\n```\n| NVIDIA-SMI 570.1 |\n|  0  RTX 4090  Off | 00:01 Off | N/A |\n"
    results = read(TABLE + "| Average | | 1.50 |\n" + smi)
    assert len(results.rows) == 1
    assert results.notes == ["line 4 is not a row of results"]


def test_rows_under_headings_from_another_block_are_noted():
    assert read(TABLE + "## Later\n" + ROW).notes == [
        "from line 5, rows take the headings of line 1"
    ]
