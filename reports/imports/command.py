"""What `import` and `show` share: their output, messages and exit status."""

import sys
from collections.abc import Callable
from typing import TextIO

from reports.command import remedy_in_a_checkout


def write(stream: TextIO, text: str) -> None:
    """As UTF-8 in any locale. A path keeps its bytes."""
    stream.buffer.write(text.encode(errors="surrogateescape"))
    stream.buffer.flush()


def _fail(message: str, status: int) -> int:
    write(sys.stderr, f"tierbench: {message}\n")
    return status


def exit_status(command: Callable[[], None]) -> int:
    """`command` imports what it needs, so that a missing package gets a message too."""
    try:
        from reports.load import InputError

        try:
            command()
        except InputError as error:
            return _fail(str(error), 2)
    except OSError as error:
        return _fail(error.strerror or str(error), 1)
    except MemoryError:
        return _fail("out of memory", 1)
    except ModuleNotFoundError as error:
        return _fail(f"{sys.executable} lacks {error.name}{remedy_in_a_checkout()}", 1)
    return 0
