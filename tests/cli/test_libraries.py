"""A plain vec_dot in a shared library of any language."""

import json
import re
import shutil
import subprocess

import pytest
from running import KERNEL_ONLY


@pytest.fixture(scope="module")
def rust_library(root, lacking, tmp_path_factory):
    """The manual's example, and beside it a copy that leaves out a value of each block."""
    if not shutil.which("rustc"):
        lacking("rustc is not installed")
    manual = (root / "docs/languages.md").read_text(encoding="utf-8")
    (source,) = re.findall(r"```rust\n(.*?)```", manual, re.DOTALL)
    folder = tmp_path_factory.mktemp("rust")
    short = source[source.index("#[no_mangle]") :].replace("my_dot", "short")
    (folder / "dot.rs").write_text(source + short.replace("0..32", "0..31"))
    subprocess.run(["rustc", "-O", "--crate-type", "cdylib", "dot.rs"], cwd=folder, check=True)
    return folder / "libdot.so"


def test_two_functions_of_a_rust_library_get_their_own_verdicts(tierbench, rust_library):
    arms = [f"file:libdot.so#q8_0/{name}" for name in ("my_dot", "short")]
    result = tierbench("ab", "q8_0/dot", *arms, *KERNEL_ONLY, "--json", cwd=rust_library.parent)
    right, short = json.loads(result.stdout)["cells"]
    assert right["candidate"].startswith(arms[0] + "@")
    assert right["checked"]
    assert "untraced" not in right["flags"]
    assert right["candidate_result"]["derived"]["instructions_per_32_weights"] > 5
    assert short["verdict"] == "wrong"


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("", "name the format and the function"),
        ("#q8_0/dot", "exports no function 'dot'"),
        ("#q8_9/my_dot", "did you mean"),
    ],
)
def test_a_function_that_cannot_be_found_is_refused(tierbench, rust_library, ending, message):
    assert message in tierbench("verify", f"file:{rust_library}{ending}", status=2).stderr


def test_only_a_tier_that_is_named_limits_the_instructions(tierbench, root, tmp_path):
    if not json.loads(tierbench("probe", "--json").stdout)["tiers"]["avx2"]["usable"]:
        pytest.skip("this CPU lacks AVX2")
    text = tierbench("new", "q8_0").stdout.replace("static void my_vec_dot", "void my_vec_dot")
    (tmp_path / "dot.c").write_text(text[: text.index("TB_VEC_DOT(")])
    flags = ["-O3", "-mavx2", "-shared", "-fPIC", f"-I{root}/kernels/include"]
    subprocess.run(["cc", *flags, "-o", "dot.so", "dot.c"], cwd=tmp_path, check=True)
    arms = [f"file:dot.so#q8_0/my_vec_dot{tier}" for tier in ("", "@ssse3")]
    result = tierbench("verify", *arms, "--json", cwd=tmp_path, status=1)
    failures = [proof["failure"] for proof in json.loads(result.stdout)["variants"]]
    assert failures == ["none", "foreign_instruction"]
