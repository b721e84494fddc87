"""The `cairn` command."""

import gc

# Before the imports: at Python's default, a seventh of a start goes on looking for garbage in them.
gc.set_threshold(50_000)
