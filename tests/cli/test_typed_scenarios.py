"""Scenarios as people type and save them give the plan of the tidy one."""

import json

import pytest

TIDY = """\
budget = "quick"
levels = ["kernel"]
formats = ["q8_0"]
kernel = { k = [256], regimes = ["l1", "l2"] }

[[claim]]
baseline = "q8_0/dot"
candidate = ["r4@avx512vnni", "ref"]
expect.prefill.kernel = "win"
"""


@pytest.fixture(scope="module")
def plan_of(tierbench, tmp_path_factory):
    def plan(text):
        path = tmp_path_factory.mktemp("mes scénarios") / "à l'essai.toml"
        path.write_bytes(text.encode())
        whole = json.loads(tierbench("run", path, "--dry-run", "--json").stdout)
        return whole["claims"], [cell["workload"] for cell in whole["cells"]]

    return plan


def test_line_ends_a_mark_and_spellings_change_nothing(plan_of):
    typed = "\ufeff" + TIDY.replace("\n", " \r\n").rstrip()
    spellings = {"q8_0": "Q8_0", "avx512vnni": "AVX-512-VNNI", '"l2"': "'L2'", '"win"': '"Win"'}
    for tidy, other in spellings.items():
        assert tidy in typed
        typed = typed.replace(tidy, other)
    assert plan_of(typed) == plan_of(TIDY)


@pytest.mark.parametrize(
    ("key", "typo", "line"),
    [
        ("budget", "Budget", 1),
        ("regimes", "regime", 4),
        ("claim", "claims", 6),
        ("prefill", "prefil", 9),
    ],
)
def test_an_unknown_key_at_any_depth_gets_a_suggestion(tierbench, tmp_path, key, typo, line):
    (tmp_path / "s.toml").write_text(TIDY.replace(key, typo))
    message = tierbench("run", tmp_path / "s.toml", status=2).stderr
    assert f"s.toml:{line}:" in message
    assert f"unknown key '{typo}'; did you mean '{key}'?" in message
