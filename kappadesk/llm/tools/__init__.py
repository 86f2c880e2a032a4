"""Answering with tools: a service's operations, offered to a model."""
