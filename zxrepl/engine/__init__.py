"""What is true now: processes, threads, breakpoints, stops and events. It knows no debugger by name."""
