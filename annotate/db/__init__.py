"""The database's schema and SQLite backend, and the task queue."""
