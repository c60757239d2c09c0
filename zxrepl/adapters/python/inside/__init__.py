"""What runs inside the debugged program.

These modules are loaded by path as the package `_zxrepl`, so that zxrepl is never on the program's import path. They
import nothing of zxrepl's, and run on Python 3.8 and newer.

pydevd, which debugpy carries, does the tracing: it finds breakpoints, steps and exceptions. The agent takes over what
comes after: halting threads, and reading stacks and values. That is how a thread blocked in a lock has locals, a list
pages to any item, and two threads that hit a breakpoint together are both reported. The agent leans on pydevd's
private names. All are listed in `pydevd_names`, and if one is missing pydevd is used as it comes.
"""
