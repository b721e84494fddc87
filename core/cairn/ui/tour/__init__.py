"""The guided tour of `cairn demo`."""
