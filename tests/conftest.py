"""Fixtures for every Python test: the built program, and the samples beside the checkout."""

import json
import os
import subprocess
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NoReturn

import pytest
from jsonschema import Draft202012Validator

ROOT = Path(__file__).resolve().parent.parent


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        if item.get_closest_marker("full") and os.environ.get("TIERBENCH_FULL") != "1":
            item.add_marker(
                pytest.mark.skip("slow; scripts/test --full or TIERBENCH_FULL=1 runs it")
            )


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory: pytest.TempPathFactory) -> None:
    """Keeps what the tests compile out of the user's cache."""
    os.environ.setdefault("TIERBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session", autouse=True)
def _fixtures_lock(tmp_path_factory: pytest.TempPathFactory) -> None:
    """Keeps the campaigns of shared fixtures from waiting for the user's own."""
    os.environ["TIERBENCH_LOCK_DIR"] = str(tmp_path_factory.mktemp("lock"))


@pytest.fixture(autouse=True)
def _own_lock(tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch) -> None:
    """And those of one test from waiting for another's."""
    monkeypatch.setenv("TIERBENCH_LOCK_DIR", str(tmp_path_factory.mktemp("lock")))


@pytest.fixture(scope="session")
def root() -> Path:
    """The checkout."""
    return ROOT


@pytest.fixture(scope="session")
def lacking() -> Callable[[str], NoReturn]:
    """Skips the test for want of something that CI must have, and so fails there."""

    def skip_or_fail(reason: str) -> NoReturn:
        if "CI" in os.environ:
            pytest.fail(reason)
        pytest.skip(reason)

    return skip_or_fail


@pytest.fixture(scope="session")
def shared(lacking: Callable[[str], NoReturn]) -> Path:
    """The folder of golden vectors and sample files."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        lacking(f"{folder} is absent")
    return folder


@pytest.fixture(scope="session")
def llama_cpp(lacking: Callable[[str], NoReturn]) -> Path:
    if not os.environ.get("TIERBENCH_LLAMA_CPP"):
        lacking("TIERBENCH_LLAMA_CPP does not name an install prefix of llama.cpp")
    return Path(os.environ["TIERBENCH_LLAMA_CPP"]).resolve()


@pytest.fixture(scope="session")
def dotnet(lacking: Callable[[str], NoReturn]) -> dict[str, str]:
    """The variables under which the program finds the .NET SDK."""
    folder = Path(os.environ.get("TIERBENCH_DOTNET", ROOT / "build/dotnet/lib/dotnet"))
    if not (folder / "dotnet").exists():
        lacking(f"{folder} has no .NET SDK; TIERBENCH_DOTNET may name another folder")
    return {"DOTNET_ROOT": str(folder)}


@pytest.fixture(scope="session")
def validate() -> Callable[[str, object], None]:
    """Checks content against the schema of a `run`, its `verdicts` or a `sample`."""

    @cache
    def validator(name: str) -> Draft202012Validator:
        schema = ROOT / f"docs/schema/{name}.schema.json"
        return Draft202012Validator(json.loads(schema.read_text()))

    return lambda name, content: validator(name).validate(content)


@pytest.fixture(scope="session")
def program() -> Path:
    path = ROOT / "build/bin/tierbench"
    assert path.exists(), f"{path} is not built; run scripts/test"
    return path


@pytest.fixture(scope="session")
def tierbench(
    program: Path, tmp_path_factory: pytest.TempPathFactory
) -> Callable[..., subprocess.CompletedProcess[str]]:
    """Runs the program, in an empty folder unless `cwd` is given, and checks its exit status.

    `status=None` accepts any. `env` is added to the environment.
    """

    def run(
        *arguments: object,
        status: int | None = 0,
        env: dict[str, str] | None = None,
        cwd: Path | None = None,
        timeout: float = 900,
    ) -> subprocess.CompletedProcess[str]:
        result = subprocess.run(
            [program, *map(str, arguments)],
            cwd=cwd or tmp_path_factory.mktemp("cwd"),
            env={**os.environ, "TIERBENCH_DISABLE": "", **(env or {})},
            capture_output=True,
            text=True,
            timeout=timeout,
            check=False,
        )
        assert status in (None, result.returncode), (
            f"exit status {result.returncode}\n{result.stdout}\n{result.stderr}"
        )
        return result

    return run
