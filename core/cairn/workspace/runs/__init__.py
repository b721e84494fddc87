"""Use cases for runs: importing, searching, scoring, analysing and deleting them."""
