"""The full-text index of answers: SQLite's FTS5, or PostgreSQL's GIN.

It is derived, like a cache, so it has no models or migrations. The first search makes it. From then on triggers note
which answers have changed, and searches and the workers index those. An import only pays for the notes.
"""
