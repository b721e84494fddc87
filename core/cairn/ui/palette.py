"""The palette, under the name by which the pages know it."""

from cairn.palette import Tone, translucent

__all__ = ["Tone", "translucent"]
