"""Projects that show the product at work: a built-in one, and NQ301."""
