"""Each limit is far above any real file's, and bounds the time and memory that a refusal takes."""

FILE_BYTES = 16 << 20
# Line ends, tabs and any of , ; | [ {. Each may open a value, which takes far more than a byte.
SEPARATORS = 1 << 20
LINE_BYTES = 1 << 16  # of a table; JSON may be all on one line
COLUMNS = 256
ROWS = 50_000
# A table names its columns once, but each of its rows stores their names.
EXPANDED_BYTES = 32 << 20

JSON_DEPTH = 32
JSON_KEYS = 1000  # in one object

# Of the run.json that an import becomes.
STORED_BYTES = 64 << 20
STORED_VALUES = 1 << 22
