"""Imports and exports of a whole project: what `annotate` stores and writes, and the judges' part."""
