"""Node.js, through its own V8 inspector. There is no DAP server in between: `link` answers the engine itself."""
