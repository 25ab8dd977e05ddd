"""`review` and `profile`, on copies of a packaged llama.cpp."""

import json
import subprocess

import gguf
import pytest
from builds import ATTENTION_PATCH, copy_build, dot_patch, patched_build, write_model

SMALL = ("--phases=decode", "--threads=1")


def test_a_copy_has_no_change_and_passes_the_gate(tierbench, llama_cpp, tmp_path, validate):
    copy_build(llama_cpp, tmp_path / "a copy")
    arguments = ("review", f"ggml:{llama_cpp}", "ggml:a copy", "--out=run", "--require=no-loss")
    assert "No op that was probed has changed" in tierbench(*arguments, cwd=tmp_path).stdout
    run = json.loads((tmp_path / "run/run.json").read_text())
    verdicts = json.loads((tmp_path / "run/verdicts.json").read_text())
    validate("run", run)
    validate("verdicts", verdicts)
    assert verdicts["changed"] == verdicts["claims"] == []
    assert run["review"]["probes"] > 500
    assert run["review"]["uncompared"] == run["review"]["unreached"] == []
    assert str(llama_cpp) not in json.dumps(run)
    tierbench("run", "--resume=run", "--require=win", cwd=tmp_path, status=1)


def test_a_dot_product_that_is_five_percent_off_is_wrong(tierbench, llama_cpp, tmp_path):
    patched_build(llama_cpp, tmp_path / "patched", dot_patch("iq4_xs_q8_K", factor=1.05))
    arguments = ("review", f"ggml:{llama_cpp}", "ggml:patched", "--formats=iq4_xs,q4_0", *SMALL)
    result = tierbench(*arguments, "--json", "--require=no-loss", cwd=tmp_path, status=1)
    verdicts = json.loads(result.stdout)
    changed = {(change["op"], change["format"]) for change in verdicts["changed"]}
    assert changed == {("MUL_MAT", "iq4_xs"), ("MUL_MAT_ID", "iq4_xs")}
    (claim,) = verdicts["claims"]
    assert (claim["format"], claim["outcome"], claim["negative"]) == ("iq4_xs", "wrong", True)

    # The baseline has passed its proofs, and need not again.
    plan = json.loads(tierbench(*arguments, "--dry-run", "--json", cwd=tmp_path).stdout)
    assert (plan["proofs"]["count"], plan["proofs"]["cached"]) == (4, 2)


@pytest.mark.parametrize("fixes", [False, True])
def test_float64_tells_which_attention_is_wrong(tierbench, llama_cpp, tmp_path, fixes):
    patched_build(llama_cpp, tmp_path / "faulty", ATTENTION_PATCH)
    sides = [f"ggml:{llama_cpp}", "ggml:faulty"][:: -1 if fixes else 1]
    options = ("--ops=flash_attn_ext", "--formats=f16", "--markdown", *SMALL)
    block = tierbench("review", *sides, *options, cwd=tmp_path).stdout
    assert ("The baseline is wrong" if fixes else "The patched build is wrong") in block
    assert "faulty gives a wrong result in FLASH" in block


@pytest.mark.alone
def test_a_file_gets_one_claim_with_a_profile(tierbench, llama_cpp, tmp_path, validate):
    kind = gguf.GGMLQuantizationType.Q5_0
    write_model(tmp_path / "m.gguf", "qwen2", kind, width=64, letters=True, hidden=64)
    (tmp_path / "t.txt").write_bytes(b"\xef\xbb\xbf" + b"Some text. " * 100)
    patched_build(llama_cpp, tmp_path / "patched", dot_patch("q5_0_q8_0", factor=1.0000002))
    result = tierbench(
        *("review", f"ggml:{llama_cpp}", "ggml:patched", "--model=m.gguf", "--text=t.txt"),
        *("--depth=300", "--engine-option=ctk=q8_0", "--levels=model", "--out=run", "--report"),
        cwd=tmp_path,
    )
    assert "Share of the timed call" in result.stdout
    verdicts = json.loads((tmp_path / "run/verdicts.json").read_text())
    validate("verdicts", verdicts)
    assert [(each["op"], each["format"]) for each in verdicts["changed"]] == [("MUL_MAT", "q5_0")]
    assert [claim["format"] for claim in verdicts["claims"]] == ["all", "all"]
    # The first token, a space, and 1100 characters; and the first token again in each later chunk.
    assert [cell["quality"]["tokens"] for cell in verdicts["cells"]] == [512, 1104]
    for cell in verdicts["cells"]:
        assert cell["checked"]
        for side in ("baseline_result", "candidate_result"):
            ops = {(each["op"], each["format"]) for each in cell[side]["ops"]}
            assert {("MUL_MAT", "q5_0"), ("FLASH_ATTN_EXT", "q8_0"), ("ROPE", "f32")} <= ops
    block = tierbench("show", "run", "--markdown", cwd=tmp_path).stdout
    for words in (r"pp512 \@ d300", r"tg16 \@ d300", "**Not checked**", "--engine-option ctk=q8_0"):
        assert words in block
    assert "What changed" in (tmp_path / "run/report/index.html").read_text()


def test_one_build_has_a_profile(tierbench, llama_cpp, tmp_path):
    write_model(tmp_path / "m.gguf", "llama")
    arguments = ("profile", f"ggml:{llama_cpp}", "--model=m.gguf", *SMALL)
    result = tierbench(*arguments, "--engine-option=fa=0", "--json", cwd=tmp_path)
    (phase,) = json.loads(result.stdout)["phases"]
    ops = {each["op"] for each in phase["ops"]}
    assert "SOFT_MAX" in ops
    assert "FLASH_ATTN_EXT" not in ops
    deep = tierbench(*arguments, "--depth=1025", cwd=tmp_path, status=2)
    assert "the context of m.gguf is 1024 tokens" in deep.stderr


@pytest.mark.parametrize(
    ("text", "letters", "cause"),
    [
        ("Some text".encode("utf-16"), True, "save it as UTF-8"),
        (b"ab", True, "fewer than 8 tokens"),
        (b"Some text", False, "has no tokenizer"),
    ],
)
def test_a_text_that_will_not_do(tierbench, llama_cpp, tmp_path, text, letters, cause):
    write_model(tmp_path / "m.gguf", "llama", letters=letters)
    (tmp_path / "t.txt").write_bytes(text)
    arguments = ("ab", f"ggml:{llama_cpp}", "dot", "--model=m.gguf", "--text=t.txt")
    assert cause in tierbench(*arguments, cwd=tmp_path, status=2).stderr


class Repository:
    """Its build links to one of two ready builds, as its file `source` says, and counts itself."""

    def __init__(self, folder, llama_cpp):
        self.path = folder / "a repository"
        self.log = folder / "builds.log"
        self.command = f"echo >> '{self.log}'; . ./source"
        self.good = f"ln -s '{llama_cpp}' build"
        # The patch also takes Q8_0's vec_dot out of the CPU library, which must still be found.
        faulty = patched_build(llama_cpp, folder / "faulty", dot_patch("q8_0_q8_0", factor=1.05))
        self.wrong = f"ln -s '{faulty}' build"
        self.path.mkdir()
        self.git("init", "--quiet")

    def git(self, *words):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *map(str, words)]
        return subprocess.run(
            command, cwd=self.path, capture_output=True, text=True, check=True
        ).stdout.strip()

    def commit(self, source):
        (self.path / "source").write_text(source)
        self.git("add", "source")
        self.git("commit", "--allow-empty", "--message=a change")
        return self.git("rev-parse", "HEAD")

    def builds(self):
        return len(self.log.read_text())

    def files(self):
        paths = (path for path in self.path.rglob("*") if path.is_file() and path.name != "config")
        return {path: path.read_bytes() for path in paths}


NARROW = ("--formats=q8_0", "--ops=mul_mat", *SMALL)


def test_revisions_are_built_once_and_out_of_the_way(tierbench, llama_cpp, tmp_path):
    repository = Repository(tmp_path, llama_cpp)
    good = repository.commit(repository.good)
    broken = repository.commit("echo no such header >&2; exit 3")
    (repository.path / "source").write_text(". ./untracked")
    (repository.path / "untracked").write_text(repository.wrong)
    before = repository.files()

    def review(*words, status=0):
        return tierbench("review", *words, *NARROW, cwd=repository.path, status=status)

    assert "give --build" in review(good, status=2).stderr
    failed = review(good, broken, "--build", repository.command, status=125)
    assert "no such header" in failed.stderr
    assert "is no git revision" in review(good, "no-such-branch", status=2).stderr
    block = review(good, "--markdown").stdout
    assert "The patched build is wrong" in block
    assert f"{broken[:10]} with uncommitted changes" in block
    review(good, "--dry-run")
    assert repository.builds() == 3
    assert repository.git("config", "tierbench.build") == repository.command
    assert repository.files() == before


def test_git_bisect_finds_the_wrong_commit(program, llama_cpp, tmp_path):
    repository = Repository(tmp_path, llama_cpp)
    sources = [repository.good, "exit 1", repository.good, repository.wrong, repository.wrong]
    commits = [repository.commit(source) for source in sources]
    repository.git("config", "tierbench.build", repository.command)
    repository.git("bisect", "start", commits[-1], commits[0])
    repository.git("checkout", commits[1])  # so that it meets the one that does not build
    repository.git(
        "bisect", "run", program, "review", commits[0], "HEAD", "--require=no-loss", *NARROW
    )
    assert repository.git("rev-parse", "refs/bisect/bad") == commits[3]
    assert f"# skip: [{commits[1]}]" in repository.git("bisect", "log")
