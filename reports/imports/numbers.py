"""Numbers as people and spreadsheets write them."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from reports.imports.errors import cited
from reports.load import InputError

# Beyond any time, rate or count, and small enough for products of them to stay finite.
LARGEST = 1e18
SMALLEST = 1e-18

# The first two are what Windows' code pages make of the sign; the last two, where it was lost.
_PLUS_MINUS = re.compile(r"Â±|┬▒|±|\+/?-|&plusmn;|\$\\pm\$|\ufffd|\?")
_NO_FIGURE = {"-", "–", "—", "n/a", "oom", "failed", "crash", "crashed", "error"}


def _pattern(mark: str, separators: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}([{separators}])\d{{3}}(?:\2\d{{3}})*|\d*"
    return re.compile(rf"(?=[{mark}]?\d)({whole})(?:[{mark}](\d*))?([eE][-+]?\d+)?", re.ASCII)


_WITH_POINT = _pattern(".", ",' ")
_WITH_COMMA = _pattern(",", ".' ")


def _read(text: str, pattern: re.Pattern[str]) -> float | None:
    if not (match := pattern.fullmatch(text)):
        return None
    whole, separator, fraction, exponent = match.groups("")
    return float(f"0{whole.replace(separator, '')}.{fraction}{exponent}")


@lru_cache(maxsize=4096)
def _readings(text: str) -> tuple[float | None, float | None]:
    """Its value if the decimal mark is a point, and if it is a comma."""
    return _read(text, _WITH_POINT), _read(text, _WITH_COMMA)


class NumberReader:
    """Reads "1,234.5", "1.234,5", "1 234,5" and "1.2E+09".

    Only the other numbers of a file can tell what "1,234" is, so it is given all of them first.
    """

    def __init__(self, figures: Iterable[str] = ()) -> None:
        kinds = {(point is not None, comma is not None) for point, comma in map(_readings, figures)}
        self._saw_point = (True, False) in kinds
        self._saw_comma = (False, True) in kinds

    def number(self, text: str) -> float:
        """Refuses anything but a finite number that is not negative and reads one way."""
        point, comma = _readings(text)
        value = point if point is not None and (self._saw_point or comma is None) else comma
        if value is None:
            raise InputError(f"{cited(text)} is not a positive number")
        if None not in (point, comma) and point != comma and self._saw_point == self._saw_comma:
            raise InputError(
                f"{cited(text)} may have a decimal mark or a thousands separator, and the file's "
                "other numbers do not tell which; write it with two or four decimals"
            )
        if value > LARGEST or 0 < value < SMALLEST:
            raise InputError(f"{cited(text)} is out of range")
        return value

    def count(self, text: str) -> int:
        value = self.number(text)
        if not value.is_integer():
            raise InputError(f"{cited(text)} is not a whole number")
        return int(value)

    def plain(self, text: str) -> str:
        """A number as a program writes it. Any other text stays, as does the list "4,1"."""
        if not re.fullmatch(r"[\d.,' ]+", text):
            return text
        if _readings(text)[0] is None and not self._saw_comma:
            return text
        try:
            return f"{self.number(text):.15g}"
        except InputError:
            return text


def split_mean(cell: str) -> tuple[str, str]:
    """The parts of "228.18 ± 0.03". The deviation may be empty."""
    # People append a unit, or a remark such as "(+5%)".
    if cell.endswith(")") and "(" in cell:
        cell = cell.rpartition("(")[0].strip()
    for unit in ("t/s", "tok/s", "tokens/s"):
        cell = cell.removesuffix(unit).strip()
    mean, *deviation = _PLUS_MINUS.split(cell, maxsplit=1)
    return mean.strip(), "".join(deviation).strip()


def is_figure(cell: str) -> bool:
    return re.fullmatch(r"[.,]?\d[\d., ]*", split_mean(cell)[0]) is not None


def says_no_figure(cell: str) -> bool:
    return cell.lower() in _NO_FIGURE


def mean_of(values: Sequence[float]) -> float:
    return sum(value / len(values) for value in values)


def spread_of(values: Sequence[float]) -> float | None:
    """The standard deviation over the mean. None for a single value, or a mean of zero."""
    mean = mean_of(values)
    if len(values) < 2 or mean <= 0:
        return None
    return math.sqrt(sum((value / mean - 1) ** 2 for value in values) / (len(values) - 1))
