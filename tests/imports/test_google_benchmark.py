"""Google Benchmark's JSON."""

import pytest
from reading import fields, read, refusal


def report(entries):
    return '{"context": {"host_name": "h"}, "benchmarks": [' + entries + "]}"


def test_repetitions_are_joined_and_their_aggregates_ignored():
    first, second = read(
        report("""
        {"name": "a", "run_type": "iteration", "real_time": 1, "time_unit": "ms", "GB": 4},
        {"name": "b_mean", "run_type": "iteration", "real_time": 2, "time_unit": "s", "x": -nan},
        {"name": "a", "run_type": "iteration", "real_time": 3000, "time_unit": "us", "GB": 2},
        {"name": "a_cv", "run_type": "aggregate", "aggregate_name": "cv", "real_time": NaN}""")
    ).rows
    assert (first.ns, first.repetitions, first.counters) == (2e6, 2, {"GB": 3})
    assert first.spread == pytest.approx(0.7071, abs=1e-4)
    assert (second.test, second.ns, second.counters) == ("b_mean", 2e9, {})


def test_aggregates_serve_where_there_is_nothing_else():
    text = report("""
        {"name": "a_mean", "real_time": 50, "repetitions": 5},
        {"name": "a_median", "real_time": 49},
        {"name": "a_stddev", "real_time": 5}, {"name": "a_BigO", "big_o": "N"}""")
    assert fields(text, "test", "ns", "spread", "repetitions") == [("a", 50, 0.1, 5)]
    assert read(text).notes == ["BigO of a is left out: it is a fit"]


def test_an_error_is_kept_without_its_time():
    entry = (
        '{"name": "a", "error_occurred": true, "error_message": "no /home/ann/x", "real_time": 0}'
    )
    assert fields(report(entry), "error", "ns") == [("failed: no x", None)]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ('{"name": "a", "real_time": 1, "time_unit": "min"}', "benchmark 'a': time_unit"),
        ('{"name": "a", "real_time": -1}', "benchmark 'a': real_time is '-1'"),
        ('{"name": 5}', "name is '5', and not text"),
        ("[]", "has no name"),
    ],
)
def test_a_bad_entry_is_refused(entry, cause):
    assert cause in refusal(report(entry))
