"""Project cost: learn from past projects, estimate new ones, and judge quotes."""
