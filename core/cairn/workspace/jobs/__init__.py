"""Durable jobs, and the worker processes that share them."""
