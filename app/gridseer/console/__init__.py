"""The pages at `/`, for people who have a spreadsheet and a browser."""
