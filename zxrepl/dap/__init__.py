"""The Debug Adapter Protocol: framing, and a connection over any stream."""
