"""Chat models and embedders. Nothing else in Cairn imports `openai`."""
