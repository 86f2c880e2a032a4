"""Stores rows, all or nothing. `judges.transfer.imports` is the way in: it adds the verdicts."""
