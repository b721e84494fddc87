"""The Editor's dialogs for bringing a graph in and taking it out."""
