"""Which instructions a routine of a module can reach, from objdump's listing."""

import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

REGISTER_BITS = {"zmm": 512, "ymm": 256, "xmm": 128}
FUNCTION = re.compile(r"([0-9a-f]+) <.+>:")
INSTRUCTION = re.compile(r" *[0-9a-f]+:\t(?:\{\w+\} )?(\S+)(.*)")
FUNCTION_NAMED = re.compile(r"([0-9a-f]+) <[^+>]+>")


@dataclass
class Function:
    instructions: set[str] = field(default_factory=set)
    mentions: set[int] = field(default_factory=set)


def spellings(mnemonic: str, operands: str) -> set[str]:
    """The ways a kernel may declare the instruction: "vpshufb" and "vpshufb:256"."""
    widths = [bits for name, bits in REGISTER_BITS.items() if f"%{name}" in operands]
    if re.search(r"\.(16b|8h|4s|2d)\b", operands):
        widths = [128]
    return {mnemonic, *(f"{mnemonic}:{bits}" for bits in widths[:1])}


class Disassembly:
    def __init__(self, objdump: str, module: Path) -> None:
        self.functions: dict[int, Function] = {}
        listing = subprocess.check_output([objdump, "-d", "--no-show-raw-insn", module], text=True)
        function = Function()
        for line in listing.splitlines():
            if start := FUNCTION.fullmatch(line):
                function = self.functions.setdefault(int(start[1], 16), Function())
            elif instruction := INSTRUCTION.fullmatch(line):
                function.instructions |= spellings(*instruction.groups())
                function.mentions.update(int(at, 16) for at in FUNCTION_NAMED.findall(line))

    def reachable_from(self, address: int) -> set[str]:
        """The instructions of the function at `address`, and of those it names in turn."""
        pending, seen = {address}, set()
        while pending:
            at = pending.pop()
            seen.add(at)
            pending |= (self.functions[at].mentions & self.functions.keys()) - seen
        return set().union(*(self.functions[at].instructions for at in seen))
