"""Undoing an import, forgetting questions and deleting a system. Each makes a `Plan`, which `steps` carries out."""
