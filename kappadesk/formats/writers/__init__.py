"""Native rows as files."""
