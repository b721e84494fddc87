"""One module a file format. Readers take bytes and give values; they store nothing."""
