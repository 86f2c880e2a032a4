"""Stores the questions, answers and labels of imported rows, all or nothing, and reads them out for export."""
