"""What joins the two apps: commands, the Data tab, workers, home pages, demos and static files."""
