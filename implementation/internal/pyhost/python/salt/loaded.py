"""The namespace in which extensions are imported."""
