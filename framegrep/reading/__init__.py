"""`read`: one file at a time, on this machine's cores, with no store."""
