"""Heavy requests are answered whole by a few child processes, so that the HTTP process stays small and quick."""
