"""A team's documents: files to text, text to passages, and a search over them."""
