"""Pages and plots for people. Importing any module but `words` and `verdicts` loads matplotlib."""
