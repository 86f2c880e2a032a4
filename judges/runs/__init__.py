"""Runs that judge answers or collect them, with their leases and limits."""
