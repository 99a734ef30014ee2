"""What a run published, as callers read it."""
