"""What configuring does with a compiler that cannot build a tier."""

import platform
import shutil
import subprocess


def test_a_tier_that_the_compiler_refuses_is_left_out_with_the_reason(root, tmp_path):
    tier, flag = {"x86_64": ("avxvnni", "-mavxvnni"), "aarch64": ("i8mm", "+i8mm")}[
        platform.machine()
    ]
    compiler = tmp_path / "old-c++"
    compiler.write_text(
        f"""#!/bin/sh
        case "$*" in
          *{flag}*) echo "c++: error: unrecognized option '{flag}'" >&2; exit 1;;
          *-fsyntax-only*) exit 0;;
        esac
        exec {shutil.which("c++")} "$@"
        """
    )
    compiler.chmod(0o755)
    build = tmp_path / "build"
    options = ["-GNinja", "-DTIERBENCH_HARNESS=OFF", f"-DCMAKE_CXX_COMPILER={compiler}"]
    subprocess.run(["cmake", "-S", root, "-B", build, *options], capture_output=True, check=True)

    note = (build / f"lib/tierbench/{tier}.unbuilt").read_text()
    assert f"cannot build it: unrecognized option '{flag}'" in note
    targets = (build / "build.ninja").read_text()
    assert "lib/tierbench/scalar.so" in targets
    assert f"lib/tierbench/{tier}.so" not in targets
