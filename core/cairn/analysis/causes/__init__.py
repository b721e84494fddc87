"""Finds why runs fail. Suspects are `patterns`; `comparison` tests them, and `finding` chooses."""
