"""`export`, and what a user then does with the folder."""

import json
import shutil
import subprocess

import pytest


def make(folder, *words):
    return subprocess.run(
        ["make", "-s", *words], cwd=folder, capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
def test_a_kernel_builds_and_passes_alone(tierbench, lacking, tmp_path, compiler):
    if not shutil.which(compiler):
        lacking(f"{compiler} is not installed")
    tierbench("export", "best", "--formats=q4_0", "--out", tmp_path / "a folder")
    files = [path for path in (tmp_path / "a folder").rglob("*") if path.is_file()]
    assert len(files) == 10
    assert "MIT" in (tmp_path / "a folder/LICENSE").read_text()
    result = make(tmp_path / "a folder", f"CXX={compiler}")
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith("q4_0/")
    assert result.stdout.endswith(": passed\n")


def test_kernels_with_stored_sums_byte_scales_and_floats_pass_alone(tierbench, tmp_path):
    tierbench("export", "dot", "--formats=q5_1,mxfp4,nvfp4,bf16", "--out", tmp_path)
    result = make(tmp_path, "-j2")
    assert (result.returncode, result.stdout.count(": passed")) == (0, 4), result.stderr


def test_a_file_takes_its_headers_along_and_its_test_can_fail(tierbench, tmp_path):
    (tmp_path / "my sources").mkdir()
    (tmp_path / "factor.h").write_text("#pragma once\n#define FACTOR 1.0f\n")
    source = tierbench("new", "q6_k").stdout.replace("*s = ", "*s = FACTOR * ")
    (tmp_path / "my sources/k.cpp").write_bytes(
        b'\xef\xbb\xbf#include "../factor.h"\r\n' + source.encode()
    )
    tierbench("export", "file:my sources/k.cpp@scalar", "--out=out", cwd=tmp_path)
    (tmp_path / "factor.h").unlink()
    assert make(tmp_path / "out").returncode == 0
    library = tmp_path / "out/libkernels-scalar.so"
    (proof,) = json.loads(tierbench("verify", f"file:{library}", "--json").stdout)["variants"]
    assert proof["status"] == "pass"

    kernel = tmp_path / "out/yours-1-scalar.cpp"
    kernel.write_text(kernel.read_text().replace("FACTOR 1.0f", "FACTOR 1.01f"))
    result = make(tmp_path / "out")
    assert result.returncode != 0
    assert "a result differs" in result.stdout
    assert "has no source" in tierbench("export", f"file:{library}", "--out=x", status=2).stderr


def test_nothing_is_overwritten(tierbench, tmp_path):
    (tmp_path / "Makefile").write_text("mine")
    assert (
        "not an empty folder" in tierbench("export", "q8_0/dot", "--out", tmp_path, status=2).stderr
    )
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
