"""A user's own Python function as a judge or as a system: loading it, calling it, and reading what it returns."""
