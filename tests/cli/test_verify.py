"""`verify` as a user runs it."""

import json
import platform
import shutil

import pytest

CHEAP_ARM = "q8_0/dot@scalar"


@pytest.fixture(scope="module")
def everything(tierbench, shared):
    """One proof of every variant, which the tests share because it takes minutes."""
    result = tierbench(
        "verify", "--emulate", "--vectors", shared / "vectors", "--json", status=None
    )
    return json.loads(result.stdout)


def test_every_variant_passes_natively_or_emulated(tierbench, everything):
    listed = json.loads(tierbench("list", "--json").stdout)["variants"]
    proofs = everything["variants"]
    assert [(p["id"], p["reason"]) for p in proofs if p["status"] != "pass"] == []
    assert {p["id"]: p["how"] for p in proofs} == {
        v["id"]: "native" if v["usable"] else "emulated" for v in listed
    }


def test_every_tier_is_proven_with_its_quantizers(root, everything):
    table = json.loads((root / "kernels/tiers/tiers.json").read_text())
    tiers = {tier["name"] for tier in table if tier["architecture"] == platform.machine()}
    assert {p["id"].split("@")[1] for p in everything["variants"]} == tiers
    quantizers = everything["quantizers"]
    assert [(q["id"], q["reason"]) for q in quantizers if q["status"] != "pass"] == []
    assert {q["id"].split("@")[1] for q in quantizers} >= tiers - {
        "scalar",
        "autovec",
        "avx512bf16",
    }


def test_attention_is_proven_on_every_whole_tier(everything):
    tiers = {p["id"].split("@")[1] for p in everything["variants"]} - {"avx512bf16"}
    proofs = everything["attention"]
    assert {p["id"]: p["status"] for p in proofs} == {f"attention@{t}": "pass" for t in tiers}
    assert all(p["trace"]["traced"] == (p["how"] == "native") for p in proofs)


def test_emulated_variants_get_parity_only(everything):
    for proof in everything["variants"]:
        assert proof["parity"]["results"] > 1000
        if proof["how"] == "emulated":
            assert proof["trace"] == {"traced": False, "reason": "emulated"}


def test_each_control_fails_for_its_own_reason(everything):
    assert {c["name"]: (c["status"], c["expected"]) for c in everything["controls"]} == {
        "perturbed": ("pass", "wrong_exact_sum"),
        "saturating": ("pass", "wrong_value"),
        "fallback": ("pass", "missing_instruction"),
        "overread": ("pass", "crash"),
    }


def test_vectors_pass_and_only_minus_128_is_skipped(everything):
    vectors = everything["vectors"]
    assert (vectors["failed"], vectors["failures"]) == (0, [])
    assert vectors["passed"] > 1000
    assert vectors["skipped"] == len(vectors["skips"])
    others = [s for s in vectors["skips"] if "-128" not in s["reason"]]
    if not any(p["id"].startswith("q1_0/mask@") for p in everything["variants"]):
        others = [s for s in others if s["file"] != "q8_0_4x8.json"]  # it is for AVX-512 alone
    assert others == []


def test_disabling_tiers_moves_best_down_as_the_trace_confirms(tierbench):
    # The highest feature and the widest vector that each tier executes.
    expected_isa = {
        "avx512vnni": ({"avx512_vnni"}, 512),
        "avx512vnni256": ({"avx512_vnni"}, 256),
        "avx512bw": ({"avx512bw"}, 512),
        "avxvnniint8": ({"avx_vnni_int8", "avx_vnni"}, 256),
        "avxvnni": ({"avx_vnni"}, 256),
        "avx2": ({"avx2"}, 256),
        "ssse3": ({"ssse3"}, 128),
        "i8mm": ({"i8mm", "asimddp"}, 128),
        "dotprod": ({"asimddp"}, 128),
        "neon": ({"asimd"}, 128),
    }
    listed = json.loads(tierbench("list", "--json").stdout)["variants"]
    ladder = [v["tier"] for v in listed if v["id"].startswith("q4_0/dot@") and v["usable"]][::-1]
    assert ladder[-1] == "scalar"
    for step, tier in enumerate(ladder):
        environment = {"TIERBENCH_DISABLE": ",".join(ladder[:step])}
        result = tierbench("verify", "q4_0/best", "--json", env=environment)
        (proof,) = json.loads(result.stdout)["variants"]
        assert (proof["id"].split("@")[1], proof["status"]) == (tier, "pass")
        path = proof["trace"]["tile"]
        if tier in expected_isa:
            features, bits = expected_isa[tier]
            assert path["highest_isa"] in features
            assert path["vector_bits"] == bits
    assert path["highest_isa"] in {"sse2", "base", "asimd"}


def test_a_tier_that_cannot_run_is_not_run_and_no_failure(tierbench):
    result = tierbench("verify", "q8_0/dot@autovec", "--json", env={"TIERBENCH_DISABLE": "autovec"})
    (proof,) = json.loads(result.stdout)["variants"]
    assert proof["status"] == "not_run"
    assert proof["reason"] != ""


def test_the_printed_seed_replays(tierbench):
    first = tierbench("verify", CHEAP_ARM).stdout
    seed = first.split("seed: ")[1].strip()
    assert tierbench("verify", CHEAP_ARM, "--seed", seed).stdout == first


def test_a_mistyped_arm_is_bad_input(tierbench):
    assert "did you mean 'dot'" in tierbench("verify", "q8_0/dott", status=2).stderr


def edited_vectors(shared, folder, name, edit):
    content = json.loads((shared / "vectors" / name).read_text())
    edit(content["cases"][0])
    (folder / name).write_text(json.dumps(content))
    return folder


def flip(field, digit=0):
    """An edit that changes one hexadecimal digit."""

    def edit(case):
        digits = list(case[field])
        digits[digit] = "1" if digits[digit] == "0" else "0"
        case[field] = "".join(digits)

    return edit


def shift_tensor(case):
    case["files"][0]["tensors"][0]["offset"] += 4


@pytest.mark.parametrize(
    ("name", "edit", "arm", "subject"),
    [
        ("q8_0.json", flip("dot_f32", -1), CHEAP_ARM, "reference dot"),
        ("q8_0.json", lambda case: case.update(dot_f64=1e9), "q8_0/r4", "q8_0/r4@"),
        ("q3_k.json", flip("w_dequant"), CHEAP_ARM, "q3_k decoder"),
        ("q8_k.json", flip("input", 7), CHEAP_ARM, "q8_k quantizer"),
        ("q8_0_r4.json", flip("w_packed", -1), "q8_0/r4", "pack of q8_0/r4@"),
        ("gguf.json", shift_tensor, CHEAP_ARM, "GGUF reader"),
        ("gguf_llama.json", flip("logits", 4), CHEAP_ARM, "logits in decode"),
    ],
)
def test_a_wrong_expectation_fails(tierbench, shared, tmp_path, name, edit, arm, subject):
    folder = edited_vectors(shared, tmp_path, name, edit)
    result = tierbench("verify", arm, "--vectors", folder, "--json", status=1)
    failures = json.loads(result.stdout)["vectors"]["failures"]
    assert any(f["file"] == name and f["subject"].startswith(subject) for f in failures)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda case: case.pop("a_bytes"), "at /cases/0: 'a_bytes' is missing"),
        (lambda case: case.update(w_bytes="00"), "at /cases/0/w_bytes: expected 68 hex"),
        (lambda case: case.update(n=33), "at /cases/0/n: a row of q8_0 is a multiple of 32"),
    ],
)
def test_a_malformed_vector_file_is_bad_input(tierbench, shared, tmp_path, edit, message):
    folder = edited_vectors(shared, tmp_path, "q8_0.json", edit)
    assert f"q8_0.json: {message}" in tierbench("verify", "--vectors", folder, status=2).stderr


def test_a_folder_without_whole_vector_files_is_bad_input(tierbench, shared, tmp_path):
    assert "No such file" in tierbench("verify", "--vectors", tmp_path / "absent", status=2).stderr
    assert "no .json file" in tierbench("verify", "--vectors", tmp_path, status=2).stderr
    cut = shutil.copyfile(shared / "vectors/q8_0.json", tmp_path / "cut.json")
    cut.write_bytes(cut.read_bytes()[:1000])
    assert (
        "cut.json: parse error at line"
        in tierbench("verify", "--vectors", tmp_path, status=2).stderr
    )
