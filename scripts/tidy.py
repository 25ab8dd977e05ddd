#!/usr/bin/env python3
"""Runs clang-tidy on many sources at once, so that their headers are checked only once.

A kernel folder is compiled for many tiers. It is checked for just enough of them that every file
of every folder, and every tier's header, is seen at least once.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
AGAINST_LLAMA_CPP = ("harness/ggml/shim", "harness/ggml/plugin", "tests/plug")


@dataclass
class Unit:
    """The sources of one folder that one target compiles."""

    folder: Path
    target: str
    command: list[str]
    sources: set[Path] = field(default_factory=set)

    @property
    def tier(self) -> tuple[str, ...]:
        """What decides which code of the tier headers is seen; empty outside modules."""
        return tuple(word for word in self.command if re.match("-DTB_(TIER_HEADER|EMULAT)", word))


def sources_of(file: Path) -> list[Path]:
    """The project's C++ files behind a compiled file, which may be a generated list of includes."""
    if ROOT / "build" not in file.parents:
        return [file] if file.suffix == ".cpp" else []
    return [Path(name) for name in re.findall(r'#include "(/.*\.cpp)"', file.read_text())]


def read_units(work: Path) -> list[Unit]:
    units: dict[tuple[Path, str], Unit] = {}
    for database in sorted(work.glob("*/compile_commands.json"), reverse=True):
        for entry in json.loads(database.read_text()):
            words = shlex.split(entry["command"])
            output = words.index("-o")
            target = "-".join(
                [database.parent.name, *re.findall(r"([^/]+)\.dir/", words[output + 1])]
            )
            for source in sources_of(Path(entry["file"])):
                folder = source.parent.relative_to(ROOT)
                unit = units.setdefault((folder, target), Unit(folder, target, words[:output]))
                unit.sources.add(source)
    return list(units.values())


def units_against_llama_cpp() -> list[Unit]:
    """These are compiled against a user's ggml, so no compile database has them."""
    prefix = os.environ.get("TIERBENCH_LLAMA_CPP")
    if not prefix:
        if "CI" in os.environ:
            sys.exit(f"{AGAINST_LLAMA_CPP[0]} needs the headers of a llama.cpp")
        print(f"{', '.join(AGAINST_LLAMA_CPP)}: skipped, for want of a llama.cpp")
        return []
    flags = ["-Wall", "-Wextra", "-Wshadow", f"-I{ROOT}/kernels/include", f"-I{ROOT}/harness"]
    flags += [f"-I{ROOT}/kernels"]
    flags += ["-isystem", str(Path(prefix).resolve() / "include")]
    drivers = {".c": ["cc"], ".cpp": ["c++", "-std=c++20"]}
    return [
        Unit(Path(folder), path.stem, [*drivers[path.suffix], *flags], {path})
        for folder in AGAINST_LLAMA_CPP
        for path in sorted((ROOT / folder).iterdir())
        if path.suffix in drivers
    ]


def exported_test(work: Path) -> Unit:
    """`export` writes the header that it includes, so this stands in for that."""
    formats = ("q4_k", "q8_0_g128", "rows")
    (work / "reference.h").write_text(
        "".join(f'#include "formats/{name}.h"\n' for name in formats)
        + '#define TB_EXPORTED_KERNELS(X) X(q4_k, q8_k, "", "", 0) X(q4_k, q8_ks, "", "", 0)\n'
    )
    folder = Path("kernels/templates/export")
    command = ["c++", "-std=c++20", "-Wall", "-Wextra", "-Wshadow", "-isystem", str(work)]
    command += [f"-I{ROOT}/kernels", f"-I{ROOT}/kernels/include"]
    return Unit(folder, "test", command, {ROOT / folder / "test.cpp"})


def choose(units: list[Unit]) -> list[Unit]:
    """Greedily, the units that add most unseen files, and among those the least seen tier."""
    chosen: list[Unit] = []
    unseen = {source for unit in units for source in unit.sources}
    uses: dict[tuple[str, ...], int] = defaultdict(int)
    while True:
        best = max(units, key=lambda unit: (len(unit.sources & unseen), -uses[unit.tier]))
        if not unseen and uses[best.tier] > 0:
            return chosen
        if not unseen:
            best = max((u for u in units if u.tier == best.tier), key=lambda u: len(u.sources))
        chosen.append(best)
        unseen -= best.sources
        uses[best.tier] += 1


def joined(units: list[Unit]) -> list[Unit]:
    """One unit for all those that have the same flags, named for the folder that holds them all."""
    by_flags: dict[tuple[str, ...], Unit] = {}
    for unit in units:
        whole = by_flags.setdefault(tuple(unit.command), replace(unit, sources=set()))
        whole.folder = Path(os.path.commonpath([whole.folder, unit.folder]))
        whole.sources |= unit.sources
    return list(by_flags.values())


def tidy(unit: Unit, work: Path) -> bool:
    place = work / "units" / unit.folder / unit.target
    place.mkdir(parents=True, exist_ok=True)
    unity = place / f"unity{min(unit.sources).suffix}"
    includes = [f'"{source}"' for source in sorted(unit.sources)]
    if unit.tier:
        includes.append("TB_TIER_HEADER")  # even if none of these sources asks for it
    unity.write_text(
        "".join(f"#include {name}  // NOLINT(bugprone-suspicious-include)\n" for name in includes)
    )
    # The commands are meant for GCC, and Clang does not know all of its options.
    arguments = [word for word in unit.command if not word.startswith("-fno-tree-")]
    arguments += ["-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument"]
    entry = {"directory": str(place), "file": str(unity), "arguments": [*arguments, str(unity)]}
    (place / "compile_commands.json").write_text(json.dumps([entry]))

    result = subprocess.run(
        ["clang-tidy-22", "--quiet", "-p", place, unity],
        capture_output=True,
        text=True,
        check=False,
    )
    passed = result.returncode == 0
    details = "" if passed else result.stdout + result.stderr
    print(
        f"{unit.folder} ({unit.target}): {'ok' if passed else 'FAILED'}\n{details}",
        end="",
        flush=True,
    )
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument(
        "work", type=Path, help="holds one configured build folder per architecture"
    )
    parser.add_argument("folders", type=Path, nargs="+", help="relative to the project's root")
    options = parser.parse_args()
    work = options.work.resolve()

    def wanted(units: list[Unit]) -> list[Unit]:
        return [u for u in units if any(u.folder.is_relative_to(f) for f in options.folders)]

    units = joined(wanted(choose(read_units(work))))
    units += wanted([*units_against_llama_cpp(), exported_test(work)])
    # The slowest first, so that no core idles at the end.
    units.sort(key=lambda unit: (bool(unit.tier), -len(unit.sources)))
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(lambda unit: tidy(unit, work), units))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
