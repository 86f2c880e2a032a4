"""Tokens, sentences, citations and refusals, in English and Chinese."""
