"""Stores imported rows, all or nothing, and reads them out for export."""
