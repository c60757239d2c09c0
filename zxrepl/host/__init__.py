"""The real world, as the engine sees it: debuggers, processes and files."""
