"""Media, faces, features and a model in a row, ending in a result."""
