"""The database: SQLite by default, PostgreSQL for many machines."""
