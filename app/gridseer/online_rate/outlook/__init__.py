"""Answer a forecast request: read its days, forecast the fleet and its districts, and rank them."""
