"""One module per debugger: find it, start it, spell its arguments and absorb its quirks.

`base` states what the engine expects of all of them.
"""
