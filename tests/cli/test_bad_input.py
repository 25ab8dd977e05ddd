"""Bad input gets a message with the file, the place and the cause, and nothing is measured."""

import struct

import pytest

CLAIM = '[[claim]]\nbaseline = "q8_0/dot"\n'


def refusal(tierbench, cwd, *arguments):
    result = tierbench(*arguments, status=2, cwd=cwd)
    assert result.stdout == ""
    assert "Proving" not in result.stderr
    assert not (cwd / "results").exists()
    return result.stderr


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (CLAIM + 'candidat = "r4"', ["mine.toml:3:1", "did you mean 'candidate'?"]),
        (CLAIM + 'candidate = "q8_0/r5"', ["mine.toml:3:13", "r5", "did you mean 'r4'?"]),
        (CLAIM + 'candidate = "r4@avx3"', ["mine.toml:3:13", "avx3", "did you mean 'avx2'?"]),
        (CLAIM + "candidate = r4", ["mine.toml:3:"]),
    ],
)
def test_a_scenario_with_a_mistake(tierbench, tmp_path, text, expected):
    (tmp_path / "mine.toml").write_text(text)
    message = refusal(tierbench, tmp_path, "run", "mine.toml")
    for part in expected:
        assert part in message


def test_a_truncated_model(tierbench, tmp_path):
    header = b"GGUF" + struct.pack("<IQQQ", 3, 0, 1, 20) + b"general.archit"
    (tmp_path / "cut.gguf").write_bytes(header)
    message = refusal(tierbench, tmp_path, "run", "quick", "--model", "cut.gguf")
    assert "cut.gguf" in message
    assert "byte" in message


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("run quik", "did you mean 'quick'?"),
        ("run absent.toml", "absent.toml: No such file"),
        ("run --levels kernal", "did you mean 'kernel'?"),
        ("run --budget fast", "unknown budget 'fast'"),
        ("run --threads 0", "'0' is neither"),
        ("run --threads 100000", "--threads 100000"),
        ("run --model llama-3.2-1", "did you mean 'llama-3.2-1b'?"),
        ("run --formats q6_k", "no claim is left"),
        ("run --resume nowhere", "nowhere: not a run"),
        ("ab q8_0/dot", "needs a baseline and a candidate"),
        ("ab q8_0/dot q1_0/dot", "different formats"),
        ("ab q1_0/dot lut --model smollm2-135m", "576"),
        ("show nowhere", "nowhere: not a run"),
        ("report nowhere", "nowhere: not a run"),
        ("rnu", "did you mean 'run'?"),
    ],
)
def test_a_command_line_with_a_mistake(tierbench, tmp_path, arguments, expected):
    assert expected in refusal(tierbench, tmp_path, *arguments.split())
