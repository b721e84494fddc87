"""The runs from which Cairn learns, and how they are split."""
