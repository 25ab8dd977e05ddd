"""What Tab offers."""

import os
import pty
import select
import shutil
import subprocess

import pytest


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("tierbench re", ["recommend", "report", "review"]),
        ("tierbench wor", []),
        ("tierbench run --budget quick q1", ["q1-repack"]),
        ("tierbench ab --bud", ["--budget"]),
        ("tierbench ab --levels kernel,g", ["kernel,gemm"]),
        ("tierbench ab q8_0/dot q8", ["q8_0/"]),
        ("tierbench verify q8_0/be", ["q8_0/best"]),
        ("tierbench ab q8_0/ref@sc", ["q8_0/ref@scalar"]),
        ("tierbench ab file:k", ["file:k.cpp", "file:kernels/"]),
        ("tierbench new q6", ["q6_k"]),
        ("tierbench show ", []),
    ],
)
def test_the_words_follow_the_command(tierbench, tmp_path, line, offered):
    (tmp_path / "k.cpp").touch()
    (tmp_path / "kernels").mkdir()
    assert tierbench("complete", "--", line, cwd=tmp_path).stdout.split() == offered


@pytest.mark.parametrize(
    ("shell", "setup"),
    [("bash --norc", ""), ("zsh -f", "autoload -U compinit; compinit -u -D;")],
    ids=["bash", "zsh"],
)
def test_a_real_shell_completes_scenarios_and_arms(program, lacking, tmp_path, shell, setup):
    name = shell.split()[0]
    if not shutil.which(name):
        lacking(f"{name} is not installed")
    (tmp_path / "my kernel.cpp").touch()
    # Ctrl-A goes to the line's start, so that it is printed instead of run.
    keys = (
        f'{setup} eval "$(tierbench completion {name})"\n'
        "tierbench run q1-r\t\x01printf '<%s>' \n"
        "tierbench ab q6\tref@sc\tfile:my\t\x01printf '<%s>' \n"
        "exit\n"
    )
    ours, theirs = pty.openpty()
    variables = {"PATH": f"{program.parent}:/usr/bin:/bin", "HOME": str(tmp_path), "TERM": "xterm"}
    screen = b""
    with subprocess.Popen(
        [*shell.split(), "-i"],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        cwd=tmp_path,
        env=variables,
        start_new_session=True,
    ) as process:
        # A terminal takes keys as they are only while the shell's editor reads, which says so.
        for number, line in enumerate(keys.splitlines(keepends=True)):
            while screen.count(b"\x1b[?2004h") <= number:
                assert select.select([ours], [], [], 60)[0], screen
                screen += os.read(ours, 4096)
            os.write(ours, line.encode())
        process.wait(60)
    assert b"<run><q1-repack>" in screen
    assert b"<ab><q6_k/ref@scalar><file:my kernel.cpp>" in screen
