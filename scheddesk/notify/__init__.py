"""Notifications: read from the Event Log into an outbox, and sent from there by mail and through channels."""
