"""What use cases return of what is stored: plain values, with no tie to the database."""
