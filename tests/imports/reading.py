"""What the tests of `import` share."""

from pathlib import Path

import pytest

from reports.imports.results import parse_results
from reports.load import InputError

CASES = Path(__file__).parent / "cases"
HEAD = "| model | test | t/s |\n|---|--:|--:|\n"
CSV_HEAD = "model_type,n_prompt,n_gen,avg_ns,avg_ts\n"


def read(text):
    return parse_results(text.encode() if isinstance(text, str) else text)


def fields(text, *names):
    """For each row the value of one field, or a tuple of several."""
    rows = [tuple(getattr(row, name) for name in names) for row in read(text).rows]
    return rows if len(names) > 1 else [value for (value,) in rows]


def rates(text):
    return fields(text, "test", "tokens_per_second")


def refusal(text):
    with pytest.raises(InputError) as error:
        read(text)
    return str(error.value)


def case(name):
    return (CASES / name).read_text(encoding="utf-8")
