"""Loading the library for a command, as quickly as Python allows."""

import gc
import importlib
import sys

_LIBRARY = "dgl_slr.cli.models"  # It imports all that the usual commands need.


def load_library() -> None:
    """Import the library with the garbage collector off, and then exempt all that was imported from collections.

    The imports make a million objects that live to the end. Searching those for garbage, again and again and once more
    at the exit, would take over a second.
    """
    if _LIBRARY in sys.modules or not gc.isenabled():
        return
    gc.disable()
    try:
        importlib.import_module(_LIBRARY)
        gc.freeze()
    finally:
        gc.enable()
