"""One palette for canvas, charts and exported pictures. It reads on light and on dark alike."""

from enum import StrEnum


class Tone(StrEnum):
    STEP = "#1f968f"
    DECISION = "#8b72d6"
    PLAIN = "#808a98"
    GOOD = "#2e9e4f"
    BAD = "#dd5145"
    UNSURE = "#c9850a"
    ACTIVE = "#3d87e0"


def translucent(tone: Tone, opacity: float) -> str:
    red, green, blue = bytes.fromhex(tone[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def on_white(tone: Tone, opacity: float) -> str:
    """As it looks when translucent on paper, but hiding what lies behind."""
    mixed = (round(255 + (part - 255) * opacity) for part in bytes.fromhex(tone[1:]))
    return f"#{bytes(mixed).hex()}"
