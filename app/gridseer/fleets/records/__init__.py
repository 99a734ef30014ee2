"""What the database holds about a fleet. The worker imports these, so they leave pandas alone."""
