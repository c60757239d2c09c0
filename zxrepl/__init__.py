"""One debugger front end for people and for AI agents.

import zxrepl

with zxrepl.connect() as session:
    session.run("launch orders.py -b orders.py:26")
    print(session.run("print subtotal")["value"])
"""

__version__ = "0.1.0"
__all__ = ["CommandError", "Session", "connect"]

# Every one-shot call imports this file, so it imports nothing, not even `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from zxrepl.api import CommandError, Session, connect


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'zxrepl' has no attribute {name!r}")
    import zxrepl.api

    return getattr(zxrepl.api, name)
