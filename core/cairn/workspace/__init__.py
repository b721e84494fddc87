"""Use cases, each one transaction, and durable jobs. The front doors call only these."""
