"""Each grades one answer."""
