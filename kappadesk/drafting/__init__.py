"""Drafts test questions from documents: choosing passages, asking a model, and checking what it wrote."""
