"""What happened, for callers who poll for it or are sent it."""
