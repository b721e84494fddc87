"""One module an agent framework. Each imports its framework, which Cairn does not install."""
