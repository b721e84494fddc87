"""A proxy to a model server that adds advice and records runs. Its troubles fail no request."""
