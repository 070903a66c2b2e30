"""Location strings to regions."""
