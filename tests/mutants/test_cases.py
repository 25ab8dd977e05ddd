"""Other people's faulty kernels, from the folder of cases beside the checkout."""

import json
import os
import platform

import pytest

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="they are for x86-64")


@pytest.mark.alone
def test_each_faulty_kernel_is_wrong(tierbench, shared, tmp_path):
    names = ["large-batch-path", "stale-activations", "flush-to-zero", "tail-of-four", "long-row"]
    if len(os.sched_getaffinity(0)) > 1:
        names.append("shared-buffer")
    arms = [f"file:{name}.cpp" for name in names]
    arms += ["file:vnni-in-tail.cpp@avx2", "file:stack-overflow.cpp"]
    options = ("--out", tmp_path / "run", "--json", "--require", "no-loss")
    result = tierbench("ab", "q8_0/dot", *arms, *options, cwd=shared / "cases/kernels", status=1)
    verdicts = json.loads(result.stdout)
    assert verdicts["complete"]
    assert [claim["outcome"] for claim in verdicts["claims"]] == ["wrong"] * 2 * len(arms)
    assert {cell["verdict"] for cell in verdicts["cells"]} == {"wrong"}
