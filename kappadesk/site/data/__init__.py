"""The Data tab: uploads, and the import and export of a whole project with its verdicts."""
