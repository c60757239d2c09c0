"""The handlers, by topic. Each is bound to its row of the command table by name, and returns typed data."""
