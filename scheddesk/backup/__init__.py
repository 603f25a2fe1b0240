"""Backups of the database and the data folder, the way back from one, and the move to PostgreSQL."""
