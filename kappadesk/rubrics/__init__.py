"""Criteria, their options and presets, and how people's labels become one consensus."""
