"""From uploaded documents, through drafts that people check, to a project's questions."""
