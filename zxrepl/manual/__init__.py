"""What is generated from the command table: the reference, the manual page and shell completion."""
