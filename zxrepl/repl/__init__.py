"""The prompt: one more client of a session's socket, for a person."""
