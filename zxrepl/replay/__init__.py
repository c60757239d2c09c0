"""Driving the engine from a journal: to replay it, to pack it as a reproducer, or to run it again for real."""
