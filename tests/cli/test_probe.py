"""`tierbench probe`, on this machine and on other machines' dumps."""

import json
import platform
import shutil
import subprocess

import pytest

AVX2 = {"scalar", "autovec", "ssse3", "avx2"}
EVEX = {"avx512bw", "avx512vnni256", "avx512vnni"}
DOTPROD = {"scalar", "autovec", "neon", "dotprod"}
USABLE = {
    "cpuid/zen2-3900x": AVX2,
    "cpuid/zen4-7600x": AVX2 | EVEX,
    "cpuid/zen5-9700x": AVX2 | EVEX | {"avxvnni"},
    "cpuid/alderlake-12900k": AVX2 | {"avxvnni"},
    "cpuid/whole-alderlake-1220p": AVX2 | {"avxvnni"},
    "cpuid/arrowlake-265k": AVX2 | {"avxvnni", "avxvnniint8"},
    "cpuinfo/arrowlake-285": AVX2 | {"avxvnni", "avxvnniint8"},
    "cpuinfo/sapphirerapids-8480": AVX2 | EVEX | {"avxvnni"},
    "cpuinfo/zen4-epyc9654": AVX2 | EVEX,
    "cpuinfo/zen5-9950x": AVX2 | EVEX | {"avxvnni"},
    "cpuinfo/graviton2-n1": DOTPROD,
    "cpuinfo/graviton3-v1": DOTPROD | {"i8mm"},
}
BASELINE_SIMD = "ssse3" if platform.machine() == "x86_64" else "neon"


@pytest.fixture
def probe(tierbench):
    def run(*arguments, **options):
        return json.loads(tierbench("probe", "--json", *arguments, **options).stdout)

    return run


@pytest.mark.parametrize("sample", USABLE)
def test_usable_tiers_of_a_dump(probe, shared, sample):
    tiers = probe("--from", shared / f"samples/{sample}.txt")["tiers"]
    known = set().union(*USABLE.values())  # a new tier needs no entry above
    assert {name for name in known if tiers[name]["usable"]} == USABLE[sample]
    assert all(tier["reason"] for tier in tiers.values())


@pytest.mark.parametrize(
    ("sample", "words"),
    [
        ("cpuid/zen4-7600x", "avxvnni no this CPU lacks avx_vnni"),
        ("cpuid/zen2-3900x", "CPU AMD Ryzen 9 3900X 12-Core Processor (Zen 2, x86_64)"),
        ("cpuid/whole-alderlake-1220p", "Hybrid 4 performance and 8 efficiency logical CPUs"),
        ("cpuinfo/sapphirerapids-8480", "AMX amx_bf16 amx_int8 amx_tile"),
        ("cpuinfo/graviton3-v1", "SVE sve svebf16 svei8mm"),
        ("cpuinfo/graviton2-n1", "SVE no"),
    ],
)
def test_text_of_a_dump(tierbench, shared, sample, words):
    text = tierbench("probe", "--from", shared / f"samples/{sample}.txt").stdout
    assert words in " ".join(text.split())


def test_a_tier_that_the_os_has_disabled_says_so(probe, shared, tmp_path):
    text = (shared / "samples/cpuid/zen4-7600x.txt").read_text()
    (tmp_path / "dump").write_text(text.replace("000002E7-00000980", "000002E7-00000340"))
    tier = probe("--from", tmp_path / "dump")["tiers"]["avx512bw"]
    assert not tier["usable"]
    assert tier["reason"].startswith("the OS has disabled avx512f")


@pytest.mark.parametrize("sample", ["cpuid/arrowlake-265k", "cpuinfo/graviton3-v1"])
def test_a_dump_saved_on_windows(probe, shared, tmp_path, sample):
    original = shared / f"samples/{sample}.txt"
    copy = tmp_path / "relevé du cpu.txt"
    copy.write_text(original.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert probe("--from", copy) == probe("--from", original)


@pytest.mark.parametrize("case", ["lscpu", "no-final-newline", "wrapped-flags"])
def test_a_pasted_dump(tierbench, shared, case):
    result = tierbench("probe", "--json", "--from", shared / f"cases/probe/{case}.txt")
    machine = json.loads(result.stdout)
    assert {name for name, tier in machine["tiers"].items() if tier["usable"]} == {
        *AVX2,
        *EVEX,
        "avx512bf16",
    }
    assert (machine["microarchitecture"], result.stderr) == ("Zen 4", "")


@pytest.mark.parametrize("command", ["lscpu", "cpuid -r", "cpuid -r -1"])
def test_a_tool_on_this_machine(probe, tmp_path, command):
    if not shutil.which(command.split()[0]):
        pytest.skip(f"`{command}` is not installed")
    (tmp_path / "dump").write_bytes(subprocess.check_output(["env", "LC_ALL=C", *command.split()]))
    dumped = probe("--from", tmp_path / "dump")
    # Linux may not know the newest features, which CPUID shows.
    expected = probe("--from", "/proc/cpuinfo") if command == "lscpu" else probe()
    for fact in ("architecture", "features"):
        assert dumped[fact] == expected[fact]


def test_flags_that_may_have_been_cut_off_get_a_warning(tierbench, shared, tmp_path):
    lines = (shared / "cases/probe/lscpu.txt").read_text().splitlines()
    (tmp_path / "dump").write_text("".join(line[:200] + "\n" for line in lines))
    result = tierbench("probe", "--from", tmp_path / "dump")
    assert f"Warning: {tmp_path}/dump:15: if the flags were cut off" in result.stderr


def test_a_bad_dump_is_bad_input(tierbench, tmp_path):
    (tmp_path / "damaged").write_text("heading\nCPUID 00000000: 00000010-6874\n")
    with (tmp_path / "huge").open("w") as huge:
        huge.truncate(1 << 30)
    causes = {"damaged": ":2: expected", "absent": ": No such", "huge": ": the file", "": ": is a"}
    for name, cause in causes.items():
        result = tierbench("probe", "--from", tmp_path / name, status=2)
        assert f"{tmp_path / name}{cause}" in result.stderr
        assert not result.stdout


def test_this_machine(tierbench, probe):
    machine = probe()
    assert machine["architecture"] == platform.machine()
    assert machine["tiers"]["scalar"]["usable"]
    assert 1 <= machine["cores"] <= machine["logical_cpus"]
    assert 0 < machine["caches"]["l1"] < machine["caches"]["l2"]
    for counter in machine["counters"].values():
        assert counter["available"] != bool(counter["reason"])
    assert machine["os"] in tierbench("probe").stdout


def test_disabling_a_tier_as_typed(probe):
    assert probe()["tiers"][BASELINE_SIMD]["usable"]
    typed = f"AVX-512-VNNI, {BASELINE_SIMD.upper()}"
    tier = probe(env={"TIERBENCH_DISABLE": typed})["tiers"][BASELINE_SIMD]
    assert (tier["usable"], tier["reason"]) == (False, "disabled by TIERBENCH_DISABLE")


@pytest.mark.parametrize(
    ("setting", "message"),
    [("autovek", "did you mean 'autovec'?"), ("Scalar", "'scalar' cannot be disabled")],
)
def test_a_mistake_in_the_disabled_tiers(tierbench, setting, message):
    assert message in tierbench("probe", env={"TIERBENCH_DISABLE": setting}, status=2).stderr


def test_a_tier_without_a_module_gives_the_builds_reason(program, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "lib/tierbench").mkdir(parents=True)
    (tmp_path / f"lib/tierbench/{BASELINE_SIMD}.unbuilt").write_text("the compiler is too old\n")
    (tmp_path / "share").symlink_to(program.parent.parent / "share")
    copy = shutil.copy(program, tmp_path / "bin")
    tiers = json.loads(subprocess.check_output([copy, "probe", "--json"]))["tiers"]
    assert tiers[BASELINE_SIMD]["reason"] == "the compiler is too old"
    assert tiers["scalar"]["reason"] == "its module scalar.so was not built"
    assert not any(tier["usable"] for tier in tiers.values())
