"""Run logs as files."""
