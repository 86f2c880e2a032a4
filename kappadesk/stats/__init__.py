"""Arrays in, numbers out. Import from the module of each topic; docs/methods.md explains the methods."""
