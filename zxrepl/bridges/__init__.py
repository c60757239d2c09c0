"""Front ends for other programs. Each is a client of the socket, and knows nothing of debuggers."""
