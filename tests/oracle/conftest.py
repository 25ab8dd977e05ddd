"""Logits from tierbench and from llama.cpp, as arrays with a row per token."""

import os
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def our_logits(tierbench, tmp_path: Path) -> Callable[..., np.ndarray]:
    """With an F32 cache, as in `llama_logits`, unless `half_cache` leaves it the default."""

    def run(
        model: Path, tokens: Sequence[int], *options: object, half_cache: bool = False
    ) -> np.ndarray:
        out = tmp_path / "ours.f32"
        if not half_cache:
            options += ("--engine-option=type_k=f32", "--engine-option=type_v=f32")
        listed = ",".join(map(str, tokens))
        tierbench("logits", "--model", model, "--tokens", listed, "--out", out, *options)
        return np.fromfile(out, np.float32).reshape(len(tokens), -1)

    return run


@pytest.fixture(scope="session")
def llama_logits(llama_cpp, tmp_path_factory: pytest.TempPathFactory) -> Callable[..., np.ndarray]:
    driver = tmp_path_factory.mktemp("llama") / "llama_logits"
    source = Path(__file__).with_name("llama_logits.cpp")
    # The prefix may bring a newer C++ library than the compiler's, which only the loader sees.
    link = [llama_cpp / "lib/libllama.so", f"-Wl,-rpath,{llama_cpp}/lib,--allow-shlib-undefined"]
    compiler = os.environ.get("CXX", "c++")
    subprocess.run([compiler, source, f"-I{llama_cpp}/include", *link, "-o", driver], check=True)

    def run(model: Path, tokens: Sequence[int]) -> np.ndarray:
        out = driver.with_suffix(".f32")
        command = [driver, model, out, *map(str, tokens)]
        result = subprocess.run(command, capture_output=True, timeout=600, check=False)
        assert result.returncode == 0, result.stderr.decode(errors="replace")[-3000:]
        return np.fromfile(out, np.float32).reshape(len(tokens), -1)

    return run
