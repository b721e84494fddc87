"""Finds the tool that each step of a drawn procedure stands for."""
