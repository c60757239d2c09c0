"""The record of a session: written as it goes, and read back to make a reproducer."""
