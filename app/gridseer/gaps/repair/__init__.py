"""Put estimates in place of what is missing or wrong, conserving the energy that is known."""
