"""run_model, which scans a function or a formula."""
