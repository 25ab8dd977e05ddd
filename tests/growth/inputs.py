"""Inputs of any size. Each function writes one at `path` and returns the command that reads it."""

import gzip
import json
import os
import struct
import subprocess
from pathlib import Path

import gguf

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "build/bin/tierbench"
ARCHIVED = ROOT / "results/amd-epyc-zen3/20261225T143658Z-ab"
WIDTH = 32


def scenario(path, cells):
    """Claims of 30 cells, no two of which are alike."""
    claims = (
        '[[claim]]\nbaseline = "q8_0/ref@scalar"\ncandidate = "q8_0/dot"\n'
        f"kernel.k = {[32 * (cell + 1) for cell in range(first, first + 30)]}\n"
        for first in range(0, cells, 30)
    )
    path.write_text('levels = "kernel"\nphases = "decode"\n' + "".join(claims))
    return ["run", path, "--dry-run"]


def stored_run(path, cells):
    """An archived run, with its cells, claims and samples repeated."""
    run = json.loads((ARCHIVED / "run.json").read_text())
    plan, lines = run["plan"], gzip.decompress((ARCHIVED / "samples.jsonl.gz").read_bytes())
    starts = range(0, cells, len(plan["cells"]))

    def moved(records, start):
        return [record | {"cell": record["cell"] + start} for record in records]

    plan["cells"] *= len(starts)
    plan["claims"] = [
        claim | {"comparisons": moved(claim["comparisons"], start)}
        for start in starts
        for claim in plan["claims"]
    ]
    records = [json.loads(line) for line in lines.splitlines()]
    of_cells = [record for record in records if "cell" in record]
    records += [record for start in starts[1:] for record in moved(of_cells, start)]
    path.mkdir()
    (path / "run.json").write_text(json.dumps(run))
    samples = "".join(json.dumps(record) + "\n" for record in records)
    (path / "samples.jsonl.gz").write_bytes(gzip.compress(samples.encode(), 1))
    return ["show", path]


def tangled_run(path, objects, passes=None):
    """A run whose machine has a field of objects with the most keys, as deep as they may lie."""
    command = stored_run(path, 1)
    widest = {f"key {number:020}": 0 for number in range(4999)}
    depth = min(objects, 28)
    tangle = [widest] * (objects - depth)
    for _ in range(depth):
        tangle = {"within": tangle} | widest
    run = json.loads((path / "run.json").read_text())
    run["machine"]["tangle"] = tangle
    run["plan"]["passes"] = passes or run["plan"]["passes"]
    (path / "run.json").write_text(json.dumps(run, separators=(",", ":")))
    return command


def tangled_endless_run(path, objects):
    """Past a limit that shows only once all of it is parsed."""
    return tangled_run(path, objects, passes=1001)


def report(path, cells):
    command = [PROGRAM, *stored_run(path, cells), "--json"]
    (path / "verdicts.json").write_bytes(subprocess.check_output(command))
    return ["report", path, "--out", path / "report"]


def _dry_run_on(model):
    return ["ab", "q8_0/ref@scalar", "q8_0/dot", "--levels=model", "--model", model, "--dry-run"]


def model(path, layers):
    """A narrow Llama, with 4,000 tokens for each layer. Its weights are a hole in the file."""
    path = path.with_suffix(".gguf")
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_token_list([f"token {number}" for number in range(4000 * layers)])
    writer.add_block_count(layers)
    writer.add_context_length(512)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(WIDTH)
    writer.add_head_count(1)
    writer.add_layer_norm_rms_eps(1e-6)
    matrices = ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down")
    rows = {"token_embd": 4000 * layers, "output_norm": 0}
    for layer in range(layers):
        rows |= {f"blk.{layer}.{name}": WIDTH for name in matrices}
        rows |= {f"blk.{layer}.{name}": 0 for name in ("attn_norm", "ffn_norm")}
    total = 0
    for name, count in rows.items():
        shape, size = ((count, WIDTH), 34 * count) if count else ((WIDTH,), 4 * WIDTH)
        kind = gguf.GGMLQuantizationType.Q8_0 if count else gguf.GGMLQuantizationType.F32
        writer.add_tensor_info(f"{name}.weight", shape, "float32", size, kind)
        total += size + writer.data_alignment
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    writer.close()
    os.truncate(path, path.stat().st_size + total)
    return _dry_run_on(path)


def model_header(path, tokens):
    """Empty tokens, in a hole. A reader has to walk them to find their end."""
    path = path.with_suffix(".gguf")
    key = b"tokenizer.ggml.tokens"
    counts = struct.pack("<IQQQ", 3, 0, 1, len(key))
    path.write_bytes(b"GGUF" + counts + key + struct.pack("<IIQ", 9, 8, tokens))
    os.truncate(path, 8 * tokens + 4096)
    return _dry_run_on(path)


def results_table(path, rows):
    head = "| model | backend | threads | test | t/s |\n|---|---|---|---|---|\n"
    lines = (f"| llama 7B Q4_0 | CPU | 8 | pp{row + 1} | 50.25 ± 0.10 |\n" for row in range(rows))
    path.write_text(head + "".join(lines))
    return ["import", path, "--out", path.with_suffix(".run")]


def cpu_dump(path, cpus):
    fields = "vendor_id : AuthenticAMD\ncpu family : 25\nmodel : 1\nmodel name : Invented\n"
    flags = "flags : sse2 ssse3" + " unknown" * 150
    path.write_text("".join(f"processor : {cpu}\n{fields}{flags}\n\n" for cpu in range(cpus)))
    return ["probe", "--from", path]
