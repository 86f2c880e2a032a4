"""The report and the gate on stored data. They load NumPy, so pages and the API import them on first use."""
