"""The fields of an arm's id."""

from pydantic import ConfigDict

from reports.stored.common import Record, Text


class ArmId(Record):
    model_config = ConfigDict(frozen=True)

    kind: Text
    path: Text
    format: Text
    kernel: Text
    tier: Text
    compiler: Text
    modes: tuple[Text, ...]
    slower_percent: int

    def __str__(self) -> str:
        """As ArmId::text in harness/records/arm.cpp writes it."""
        source = self.kind and f"{self.kind}:{self.path}"
        of_format = self.format and f"{self.format}/"
        if source and self.kernel:
            text = f"{source}#{of_format}{self.kernel}"
        else:
            text = of_format + source + self.kernel
        text += (self.tier and f"@{self.tier}") + (self.compiler and f"+{self.compiler}")
        text += "".join(f":{mode}" for mode in self.modes)
        return f"{text}:slower-{self.slower_percent}" if self.slower_percent else text

    def replace(self, **fields: object) -> "ArmId":
        return self.model_copy(update=fields)

    @property
    def without_format(self) -> "ArmId":
        return self.replace(format="")

    @property
    def without_compiler(self) -> "ArmId":
        return self.replace(compiler="")

    @property
    def kernel_alone(self) -> "ArmId":
        """What names its code, whatever the format, the tier, the compiler and the modes."""
        return NO_ID.replace(kind=self.kind, path=self.path, kernel=self.kernel)


NO_ID = ArmId(
    kind="", path="", format="", kernel="", tier="", compiler="", modes=(), slower_percent=0
)
