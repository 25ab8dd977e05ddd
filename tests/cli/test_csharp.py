"""Kernels in C#."""

import json
import platform

import pytest
from running import records_of

HEAD = """\
using System.Runtime.CompilerServices;
using Tierbench;
static unsafe class Kernels {
  static float Sum(int n, byte* x, byte* y) {
    float sum = 0;
    for (int b = 0; b < n / 32; ++b, x += 34, y += 34) {
      int products = 0;
      for (int i = 2; i < 34; ++i) products += (sbyte)x[i] * (sbyte)y[i];
      sum += (float)*(Half*)x * (float)*(Half*)y * products;
    }
    return sum;
  }
  static bool timed = File.ReadAllText("/proc/self/cmdline").Contains("\\0worker\\0");
  static object litter;
"""
BODIES = {
    "Right": "return Sum(n, x, y);",
    "Short": "return Sum(n > 64 ? n - 32 : n, x, y);",
    "Throws": 'if (n > 64) throw new InvalidOperationException("a | é"); return Sum(n, x, y);',
    "Null": "return Sum(n, x, null);",
    "Unoptimized": "return Sum(n, x, y);",
    "ThrowsLate": 'if (timed) throw new InvalidOperationException("late"); return Sum(n, x, y);',
    "Litters": "if (timed) litter = new byte[80000]; return Sum(n, x, y);",
}
SLOW = "[MethodImpl(MethodImplOptions.NoOptimization)]"
SOURCE = (
    HEAD
    + "".join(
        f'[VecDot("q8_0")] {SLOW * (name == "Unoptimized")} '
        f"static float {name}(int n, byte* x, byte* y) {{ {body} }}\n"
        for name, body in BODIES.items()
    )
    + "}"
)
TIMING = """\
budget = "quick"
levels = "kernel"
phases = "decode"
kernel = { k = 256, seconds = 0.03 }
claim = [{ baseline = "q8_0/dot", candidate = ["file:K.cs#Litters", "file:K.cs#ThrowsLate"] }]
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my, c#; files")
    # As Visual Studio saves it.
    (folder / "K.cs").write_bytes(SOURCE.replace("\n", "\r\n").encode("utf-8-sig"))
    return folder


@pytest.fixture(scope="module")
def with_dotnet(tierbench, dotnet, folder):
    return lambda *words, status=0: tierbench(*words, env=dotnet, cwd=folder, status=status)


def proofs_of(result):
    return {proof["id"]: proof for proof in json.loads(result.stdout)["variants"]}


def test_each_fault_is_named_and_an_exception_has_its_message(with_dotnet):
    names = ["Short", "Throws", "Null", "Unoptimized"]
    result = with_dotnet("verify", *(f"file:K.cs#{name}" for name in names), "--json", status=1)
    short, throws, null, unoptimized = proofs_of(result).values()
    assert short["failure"].startswith("wrong_")
    assert "threw System.InvalidOperationException: a | é on " in throws["reason"]
    assert "threw System.NullReferenceException" in null["reason"]
    assert unoptimized["failure"] == "unoptimized"
    assert "Kernels::Unoptimized" in unoptimized["reason"]


def test_a_run_records_the_runtime_its_collections_and_a_late_exception(
    with_dotnet, folder, validate
):
    (folder / "timing.toml").write_text(TIMING)
    verdicts = json.loads(with_dotnet("run", "timing.toml", "--out", "run", "--json").stdout)
    litters, throws = verdicts["cells"]
    assert litters["checked"]
    assert litters["candidate_result"]["disturbed"]["collection"] > 0
    assert "collection" not in litters["baseline_result"].get("disturbed", {})
    assert throws["verdict"] == "wrong"
    assert "threw System.InvalidOperationException: late" in throws["reason"]
    run = json.loads((folder / "run/run.json").read_text())
    assert run["arms"][litters["candidate"]]["compiler"].startswith(".NET ")
    validate("run", run)
    for visit in records_of(folder / "run", "visit"):
        assert all("compilation" not in arm.get("disturbed", {}) for arm in visit["arms"])


def test_two_tiers_of_one_file_execute_their_own_instructions_in_one_process(with_dotnet, folder):
    tiers = json.loads(with_dotnet("probe", "--json").stdout)["tiers"]
    if platform.machine() != "x86_64" or not tiers["avx2"]["usable"]:
        pytest.skip("the template has no intrinsics for this CPU")
    for name in ("avx2", "avxvnni", "avx512bw"):
        assert tiers[name]["dotnet"]["is_supported"] == str(tiers[name]["usable"])
    (folder / "New.cs").write_text(with_dotnet("new", "q8_0", "--language", "csharp").stdout)
    higher = "avxvnni" if tiers["avxvnni"]["usable"] else "scalar"
    explained = with_dotnet("explain", "file:New.cs@avx2", f"file:New.cs@{higher}", "--json")
    listings = [
        " ".join(each["text"] for loop in arm["loops"] for each in loop["instructions"])
        for arm in json.loads(explained.stdout)["arms"]
    ]
    assert ["vpmaddubsw" in listing for listing in listings] == [True, False]
    assert ["vpdpbusd" in listing for listing in listings] == [False, higher == "avxvnni"]
    assert '"Mine::MyVecDot"' in explained.stdout


def verify_templates(with_dotnet, folder, forms):
    """In one file, since starting the compiler takes longer than a proof."""
    text = ""
    for name, *options in forms:
        lines = with_dotnet("new", name, "--language", "csharp", *options).stdout
        text += f"namespace {name}_{len(options)} {{\n{lines}}}\n"
    (folder / "All.cs").write_text(text)
    proofs = proofs_of(with_dotnet("verify", "file:All.cs", "--json"))
    assert [proof["status"] for proof in proofs.values()] == ["pass"] * len(forms)
    assert all(proof["trace"]["traced"] for proof in proofs.values())


def test_both_forms_of_a_template_are_right(with_dotnet, folder):
    verify_templates(with_dotnet, folder, [("q4_k",), ("q8_0", "--descriptor")])


@pytest.mark.full
def test_the_template_of_every_format_is_right(with_dotnet, folder, root):
    formats = [path.parent.name for path in root.glob("kernels/*/new.toml")]
    verify_templates(with_dotnet, folder, [(name,) for name in formats if name != "templates"])


@pytest.mark.full
def test_the_kernels_of_the_study_are_right_on_every_tier(with_dotnet, root):
    tiers = json.loads(with_dotnet("probe", "--json").stdout)["tiers"]
    usable = [name for name, tier in tiers.items() if tier["usable"]]
    files = root.glob("scenarios/dotnet/*.cs")
    with_dotnet("verify", *(f"file:{file}@{tier}" for file in files for tier in usable))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("class A { int }", "Bad.cs does not compile"),
        ("class A {}", "has no kernel; mark a method"),
        (SOURCE.replace("q8_0", "q8_9"), "did you mean"),
        ('class A { [Tierbench.VecDot("q8_0")] void F() {} }', "needs static float F("),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(with_dotnet, folder, text, message):
    (folder / "Bad.cs").write_text(text)
    assert message in with_dotnet("verify", "file:Bad.cs", status=2).stderr


def test_without_dotnet_the_arm_is_refused_with_how_to_install_it(tierbench, folder):
    none = {"DOTNET_ROOT": str(folder)}
    result = tierbench("ab", "q8_0/dot", "file:K.cs", env=none, cwd=folder, status=2)
    assert "dotnet-sdk" in result.stderr
    assert "dotnet" not in json.loads(tierbench("probe", "--json", env=none).stdout)
