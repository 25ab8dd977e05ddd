"""`test-backend-ops perf`."""

from reading import case, fields, read, refusal

ADD = "  ADD(type=f32,ne=[4096,1,1,1],nr=[1,1,1,1]): "
TIME = "  8190 runs -     2.50 us/run -       48 kB/run - \x1b[1;34m  15.50 GB/s\x1b[0m\n"


def test_each_op_has_its_time_type_and_shape():
    first, second = read(case("backend-ops.txt")).rows
    assert first.test.startswith("MUL_MAT(type_a=q4_0,type_b=f32,m=4096,n=1,k=14336,")
    assert (first.ns, first.format, first.counters) == (500e3, "q4_0", {"flops": 234.88e9})
    assert (second.ns, second.settings) == (150e6, {"m": "4096", "n": "512", "k": "14336"})
    assert (second.cpu, second.on_gpu, second.repetitions) == ("Example CPU", False, 8)


def test_each_backend_has_its_own_rows():
    text = (
        "Testing 2 devices\n\nBackend 1/2: Vulkan0\n  Device description: A GPU\n"
        f"{ADD}ggml_vulkan: compiling\n{TIME}  Backend Vulkan0: OK\n"
        f"Backend 2/2 (CPU)\n{ADD}not supported\n  Backend CPU: OK\nOK\n{ADD}{TIME}"
    )
    assert fields(text, "on_gpu", "gpu", "ns", "error", "device_unknown", "heading") == [
        (True, "A GPU", 2500, "", False, ""),
        (False, "", None, "not supported", False, ""),
        (False, "", 2500, "", True, ""),
    ]
    assert fields(text, "counters")[0] == {"bandwidth_gb_s": 15.5}


def test_labels_tell_the_builds_apart():
    text = f"master (abc):\n```\n{ADD}{TIME}```\n## Mine\n-{ADD}{TIME}+{ADD}{TIME}"
    assert fields(text, "heading") == ["master (abc)", "Mine: -", "Mine: +"]


def test_sql():
    text = (
        "INSERT INTO test_backend_ops (build_commit, backend_name, op_name, op_params, test_mode, "
        "supported, error_message, time_us, flops, bandwidth_gb_s, n_runs) VALUES ('abc', 'CPU', "
        "'MUL_MAT', 'type_a=q4_K,m=8,bs=[1,1]', 'perf', '1', '', '2.500000', '9.000000', "
        "'0.000000', '7');"
    )
    found = fields(text, "test", "format", "build", "ns", "counters")
    assert found == [("MUL_MAT(type_a=q4_K,m=8,bs=[1,1])", "q4_k", "abc", 2500, {"flops": 9})]
    assert "only in its mode `perf`" in refusal(text.replace("'perf'", "'test'"))


def test_what_has_no_time_or_no_op_is_refused():
    csv = '"backend_name","op_name","op_params","supported"\n"CPU","ADD","type=f32","1"\n'
    assert "use its console output or `--output sql`" in refusal(csv)
    assert "line 2: a time with no op before it" in refusal(ADD + TIME + TIME)
    assert "line 1: time_us: 'x'" in refusal(ADD + TIME.replace("2.50", "x"))
