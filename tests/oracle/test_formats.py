"""Our reference code against the `gguf` package, and against a build's decoders and kernels."""

import json

import gguf
import numpy as np
from model_files import Type

WITHOUT_GOLDEN_VECTORS = [
    "q4_1",
    "q5_0",
    "q5_1",
    "q2_k",
    "iq4_nl",
    "iq4_xs",
    "nvfp4",
    "f16",
    "bf16",
]


def test_quantizers_give_the_bytes_of_the_gguf_package(tierbench, tmp_path):
    random = np.random.default_rng(1)
    kinds = (Type.Q4_1, Type.Q5_0, Type.Q5_1, Type.MXFP4, Type.F16, Type.BF16)
    for kind in kinds:
        cases = []
        for deviation in (1e-3, 0.02, 30):
            values = random.normal(0, deviation, 2048).astype(np.float32)
            row = gguf.quantize(values, kind)
            arrays = {"input": values, "bytes": row, "dequant": gguf.dequantize(row, kind)}
            fields = {key: array.tobytes().hex() for key, array in arrays.items()}
            cases.append({"name": str(deviation), "n": values.size, **fields})
        file = {"schema": 1, "kind": "activation", "format": kind.name, "cases": cases}
        (tmp_path / f"{kind.name}.json").write_text(json.dumps(file))
    result = tierbench("verify", "f16/dot", "--vectors", tmp_path, "--json")
    vectors = json.loads(result.stdout)["vectors"]
    assert (vectors["failures"], vectors["skips"]) == ([], [])
    assert vectors["passed"] >= 2 * 3 * len(kinds)


def test_a_builds_decoders_and_kernels_agree_with_ours(tierbench, llama_cpp):
    arms = [f"{name}/ggml:{llama_cpp}:no-repack:dense" for name in WITHOUT_GOLDEN_VECTORS]
    proofs = json.loads(tierbench("verify", *arms, "--json").stdout)["variants"]
    assert [proof["status"] for proof in proofs] == ["pass"] * 2 * len(arms)
