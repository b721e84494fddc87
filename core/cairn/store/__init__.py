"""Tables, queries and migrations. Nothing else in Cairn writes SQL."""
