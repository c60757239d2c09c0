"""The process that holds a session: its socket, its files and its life cycle."""
