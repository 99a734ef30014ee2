"""What an answer carries besides its estimate."""
