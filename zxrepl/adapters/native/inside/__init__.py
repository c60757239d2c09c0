"""What runs inside gdb or lldb, on the debugger's own Python, as the package `_zxrepl`.

Their DAP servers disagree with each other and with their own earlier versions, and cannot bound the work of showing a
value. Their Python APIs can do all that is needed. So `agent` answers the engine's requests for both, and each
debugger supplies only the primitives of `backend`. Nothing here imports zxrepl, or needs more than Python 3.8.
"""
