"""llama-sweep-bench and llama-batched-bench."""

import json

import pytest
from reading import HEAD, case, fields, rates, read, refusal

SWEEP = case("sweep-bench.md")
BATCHED = case("batched-bench.md")
SWEEP_RATES = [("pp512", 128), ("tg128", 12.8), ("pp512 @ d512", 102.4), ("tg128 @ d512", 10)]
SETTINGS = (
    "main: n_kv_max = 1024, flash_attn = 1, n_gpu_layers = {}, "
    "n_threads = 6, n_threads_batch = 12\n"
)
LOADING = (
    "build: 77 (abcdef1) with cc 12.2 for x86_64-linux-gnu\n"
    "llama_model_loader: loaded meta data with 3 key-value pairs and 4 tensors from "
    "/home/ann/m-Q8_0.gguf (version GGUF V3 (latest))\n"
)


def test_a_sweep_has_two_rows_at_each_depth():
    assert rates(SWEEP) == SWEEP_RATES
    assert fields(SWEEP, "tool", "ns", "settings")[3] == ("llama-sweep-bench", 12.8e9, {})
    assert read(SWEEP).notes == ["4 of 4 rows do not say whether they ran on a GPU"]


def test_a_sweep_that_went_through_a_browser_or_a_spreadsheet():
    lines = [line.strip("|") for line in SWEEP.splitlines() if "---" not in line]
    text = "\n".join(lines)
    assert rates(text.replace("|", "\t").replace("_", " ")) == SWEEP_RATES
    assert rates(text.replace("|", ";").replace(".", ",")) == SWEEP_RATES


def test_the_prompt_comes_first_and_times_may_be_edited():
    text = "|S_TG t/s|T_TG s|S_PP t/s|T_PP s|N_KV|TG|PP|\n|2.00|4.0 s|8.00|n/a|0|8|16|"
    assert fields(text, "test", "ns") == [("pp16", None), ("tg8", 4e9)]


def test_the_log_gives_the_setup_of_the_next_table_only():
    text = LOADING + SETTINGS.format(0) + SWEEP + "\n" + SWEEP
    found = fields(text, "threads", "model", "format", "build")
    assert found[:2] == [(count, "m-Q8_0.gguf", "q8_0", "abcdef1 (77)") for count in (12, 6)]
    assert found[4] == (0, "", "", "")
    assert fields(text, "settings")[0]["flash_attn"] == "1"


def test_a_log_line_that_is_cut_short_gives_no_wrong_value():
    assert fields("main: n_kv_max = 1024, n_threads = 2\n" + SWEEP, "threads")[1] == 0


@pytest.mark.parametrize(
    ("log", "layers", "on_gpu", "unknown"),
    [
        ("", 99, True, False),
        ("", 0, False, False),
        ("", -1, False, True),
        ("0.00.036.391 I load_tensors: offloaded 33/33 layers to GPU\n", -1, True, False),
        ("warning: no usable GPU found, --gpu-layers option will be ignored\n", 99, False, False),
    ],
)
def test_the_log_tells_the_device(log, layers, on_gpu, unknown):
    text = log + SETTINGS.format(layers) + SWEEP
    assert set(fields(text, "on_gpu", "device_unknown")) == {(on_gpu, unknown)}


def test_batched_rows_keep_their_sequences_and_have_no_depth():
    assert fields(BATCHED, "test", "tokens_per_second", "sequences") == [
        ("pp128", 128, 1),
        ("tg128", 12.8, 1),
        ("pp128", 128, 4),
        ("tg128", 32, 4),
    ]
    assert fields(BATCHED, "settings")[2:] == [{}, {"n_prompt": "128"}]


def test_a_shared_prompt_is_one_sequence():
    shared = BATCHED.replace("4.000 |   128.00", "1.000 |   128.00")
    assert fields(shared, "sequences") == [1, 1, 1, 4]


def test_a_table_that_compares_two_builds():
    text = (
        "|PP|TG|B|N_KV|T_TG s (a)|S_TG t/s (a)|T_TG s (b)|S_TG t/s (b)|Speedup|\n"
        "|128|64|2|384|16.0|8.00|8.0|16.00|2.00|"
    )
    assert fields(text, "test", "build", "ns") == [("tg64", "a", 16e9), ("tg64", "b", 8e9)]


def test_jsonl():
    line = {"n_threads": 4, "pp": 8, "tg": 2, "n_kv": 16, "t_pp": 2.0, "speed_pp": 4.0}
    line |= {"t_tg": 1.6, "speed_tg": 1.25, "rss_hwm_mib": 900.125, "vram_delta_mib": None}
    sweep = read("llama_init: done\n" + json.dumps(line)).rows
    assert [(row.test, row.tokens_per_second) for row in sweep] == [
        ("pp8 @ d16", 4),
        ("tg2 @ d16", 1.25),
    ]
    assert (sweep[1].threads, sweep[1].counters) == (4, {"rss_hwm_mib": 900.125})
    line |= {"pl": 2, "speed_pp": 8.0, "speed_tg": 2.5, "t": 3.6, "speed": 5.5}
    found = fields(json.dumps(line), "tool", "test", "sequences")
    assert found == [("llama-batched-bench", "pp8", 2), ("llama-batched-bench", "tg2", 2)]


def test_a_command_with_pipes_is_no_row():
    command = '-ot "blk.(0|1|2|3|4|5|6).ffn=CUDA0" \\\n'
    assert rates(command + SWEEP + command) == SWEEP_RATES


def test_a_part_with_no_tokens_has_no_row():
    assert rates("|PP|TG|B|S_PP t/s|S_TG t/s|\n|8|0|1|2.50|nan|") == [("pp8", 2.5)]


def test_a_thread_may_hold_several_tools():
    results = read(HEAD + "|m|pp8|1.50|\n\n" + SWEEP + "\n" + BATCHED)
    assert results.tools == ["llama-bench", "llama-sweep-bench", "llama-batched-bench"]
    assert len(results.rows) == 9


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SWEEP.replace("102.40", "10.24"), "line 4: S_PP t/s is 10.24, which is not 512 tokens"),
        (SWEEP + "|   512 |    128 |   1024 |  5.000 |", "line 5: 4 values under the 7 headings"),
        ("|PP|TG|N_KV|S_PP t/s|S t/s|\n|8|8|16|2.50|2.00|", "but not its column B"),
        ("|N_KV|S_PP t/s|\n|-|-|\n|0|2.50|", "it needs the columns PP and TG"),
    ],
    ids=["swapped", "cut short", "no B", "no PP"],
)
def test_what_would_be_misread_is_refused(text, cause):
    assert cause in refusal(text)
