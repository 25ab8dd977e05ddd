"""Each limit on an imported file admits its last value, and refuses the next."""

import pytest
from reading import read, refusal

from reports.imports import limits

OBJECT = '{"n_gen":1,"avg_ts":1%s}'
SMALL = OBJECT % ""
WIDE = "model\t" + "\t".join(f"pp{at}" for at in range(1, 256)) + "\n"

LIMITS = {
    "above the limit of 16 MiB": (limits.FILE_BYTES, lambda n: SMALL.ljust(n)),
    "1048577 lines and values": (limits.SEPARATORS, lambda n: SMALL + "," * (n - 2)),
    "line 3: it is above the limit": (limits.LINE_BYTES, lambda n: "test,t/s\npp1,1\n" + "a" * n),
    "line 4: it is above the limit": (
        limits.LINE_BYTES,
        lambda n: "|test|t/s|\n|pp1|1|\n\n" + "|".rjust(n, "a"),
    ),
    "over 256 columns": (
        limits.COLUMNS,
        lambda n: "test,t/s" + "".join(f",c{i}" for i in range(n - 2)) + "\npp1" + ",1" * (n - 1),
    ),
    "line 25002: over 50000 rows": (limits.ROWS // 2, lambda n: "pp1\ttg1\n" + "1\t1\n" * n),
    # Each column of rates makes a row, which stores all the other columns again.
    "line 15: over 32 MiB": (13, lambda n: WIDE + ("m" + "\t1" * 255 + "\n") * n),
    "nested too deeply": (32, lambda n: OBJECT % (',"a":' + "[" * (n - 1) + "]" * (n - 1))),
    "too many keys": (limits.JSON_KEYS, lambda n: OBJECT % (',"a":0' * (n - 2))),
}


@pytest.mark.parametrize("message", LIMITS)
def test_a_limit(message):
    most, make = LIMITS[message]
    assert read(make(most)).rows
    assert message in refusal(make(most + 1))
