"""Searching answers, and reviewing disagreements between people and with judges."""
