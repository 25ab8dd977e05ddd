"""Any damage to a file gives rows or an InputError, and what is stored opens unchanged."""

import random
from pathlib import Path

import pytest
from reading import CASES

from reports.imports.render import as_markdown, as_text
from reports.imports.results import import_results
from reports.imports.run_file import printed_json, stored_json
from reports.load import InputError
from reports.stored.imported import ImportedFile

MUTATIONS = 250  # of each seed

THREAD = """## A title
**main**
| model | size | backend | ngl | threads | test | t/s |
|---|--:|---|--:|--:|--:|--:|
| llama 8B Q4_K - Medium | 4.58 GiB | CUDA | 99 | 8 | pp512 | 1,234.50 ± 0.21 |
| llama 8B Q4_K - Medium | 4.58 GiB | CPU | 0 | 8 | tg128 @ d2048 | **3.25 +/- 0.01** (+5%) |

build: abc (1)

<summary>This PR</summary>
> model | pp512 t/s | tg128 t/s
> --|--|--
> m | 2.5 | OOM
"""
CSV = (
    "sep=;\r\nmodel_filename;cpu_info;gpu_blas;n_prompt;n_gen;avg_ns;avg_ts;stddev_ts\r\n"
    '"C:\\a\\m-q8_0.gguf";"A ""CPU""";0;512;0;5,12E+09;100,5;0,25\r\n'
    "/home/a/m.gguf;RPC[a:1];1;0;128;1280000000;100;0\r\nTotal;;;;;;;\r\n"
)
JSON = """a line of the log
[{"model_type":"m Q8_0","n_threads":2,"flash_attn":true,"n_prompt":8,"n_gen":0,"avg_ns":80,
"avg_ts":1e8,"test_time":"2026-01-01T00:00:00Z","samples_ns":[70,"90"]}]
{"n_gen":4,"n_depth":16,"avg_ts":2.5,"stddev_ts":0.1,"build_commit":"abc","build_number":1}
{"pp":8,"tg":2,"pl":2,"n_kv":20,"t_pp":2.0,"speed_pp":8.0,"t_tg":1.6,"speed_tg":2.5}
"""
BENCHMARK = """{"context":{"date":"today","cpu":"A CPU",
"library_build_type":"debug","cpu_scaling_enabled":true},"benchmarks":[
{"name":"a/8","run_type":"iteration","threads":1,"real_time":2,"cpu_time":2,"bytes":1e9,"x":NaN},
{"name":"a/8","run_type":"iteration","real_time":3,"time_unit":"us","bytes":2e9},
{"name":"b_mean","repetitions":3,"real_time":5,"label":"l"},{"name":"b_stddev","real_time":1},
{"name":"b_BigO"},{"name":"c","error_occurred":true,"error_message":"no"}]}
"""
SQL = (
    "INSERT INTO test_backend_ops (op_name, op_params, time_us) VALUES ('ADD', 'ne=[1,2]', '2.5');"
)
SEEDS = {
    "thread": THREAD.encode(),
    "csv": CSV.encode(),
    "utf-16": CSV.encode("utf-16-le"),
    "json": JSON.encode(),
    "benchmark": BENCHMARK.encode(),
    "sql": SQL.encode(),
} | {path.name: path.read_bytes() for path in sorted(CASES.iterdir())}

PIECES = [
    *(bytes([mark]) for mark in b"|,;\"'\\{}[]():\n\t *`#<-0e.\xb1\0"),
    *(b"1e999", b"1e-320", b"9" * 400, b"null", b"true", b"NaN", b"\\ud800", b"\\u0085"),
    *(b"pp0", b"tg8", b"t/s", b"test", b"build: x\n", b"op_name", "²".encode(), "٣".encode()),
]


def mutated(content, chance):
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(content) + 1)
        end = at + chance.choice([0, 0, 1, 1, 4, 20, len(content)])
        source = chance.randrange(len(content) + 1)
        piece = chance.choice([b"", chance.choice(PIECES), content[source : source + 60]])
        content = content[:at] + piece + content[end:]
    return content


def check(content):
    run = import_results(content, Path("results.txt"))
    assert run.imported.rows
    assert all(
        row.tokens_per_second or row.ns is not None or row.error for row in run.imported.rows
    )
    assert as_text(run).encode()
    assert as_markdown(run).encode()
    assert printed_json(ImportedFile.model_validate_json(stored_json(run))) == printed_json(run)


@pytest.mark.parametrize("name", SEEDS)
def test_damage_gives_rows_or_a_refusal(name):
    check(SEEDS[name])
    chance = random.Random(name)
    refused = 0
    for _ in range(MUTATIONS):
        content = mutated(SEEDS[name], chance)
        try:
            check(content)
        except InputError:
            refused += 1
        except Exception as error:
            raise AssertionError(content) from error
    assert 0 < refused < MUTATIONS
