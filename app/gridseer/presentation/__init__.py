"""Numbers, labels and verdicts as people read them, shared by reports, console and command line."""
