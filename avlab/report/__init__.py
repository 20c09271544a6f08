"""Run the notebooks with papermill, and turn them into pages that open offline."""
