"""Accounts, signing in, tokens and the audit log."""
