"""Python, through the pydevd that debugpy carries."""
