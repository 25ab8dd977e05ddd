"""The names that llama-bench gives its tests."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

_NAME = re.compile(
    r"(?:pp(\d{1,10}))?(?:(?(1)\+)tg(\d{1,10}))?(?:(?:@pp|@?d|@)(\d{1,10}))?", re.ASCII
)


@dataclass(frozen=True)
class LlamaTest:
    prompt: int = 0
    generated: int = 0
    depth: int = 0

    @property
    def name(self) -> str:
        parts = [f"pp{self.prompt}"] if self.prompt else []
        parts += [f"tg{self.generated}"] if self.generated else []
        return "+".join(parts) + (f" @ d{self.depth}" if self.depth else "")

    def row_fields(self) -> dict[str, Any]:
        both = self.prompt and self.generated
        return {
            "test": self.name,
            "phase": None if both else "prefill" if self.prompt else "decode",
            "prompt_tokens": self.prompt,
            "generated_tokens": self.generated,
            "depth": self.depth,
        }


@lru_cache(maxsize=4096)
def parse_test(text: str) -> LlamaTest | None:
    """Also reads the old "pp 512", and ik_llama.cpp's "tg128@pp512", a decode at that depth."""
    if not (match := _NAME.fullmatch(re.sub(r"[-_ \n]", "", text.lower()))):
        return None
    test = LlamaTest(*map(int, match.groups("0")))
    return test if test.prompt or test.generated else None
