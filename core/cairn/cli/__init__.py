"""The `cairn` command."""

import atexit
import gc

# At Python's defaults, a fair part of each command goes on looking for garbage in the imports:
# as they load, and again at the exit.
gc.set_threshold(50_000)
atexit.register(gc.freeze)
