"""Results become terminal text, CSV and HTML."""
