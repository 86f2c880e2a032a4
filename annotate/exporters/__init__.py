"""A project's content as native rows, and those rows as files. `judges.transfer.exports` adds the verdicts."""
