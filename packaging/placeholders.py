"""A runtime hook that stands in for large modules which our libraries import but we never use.

pyqtgraph imports Qt's OpenGL, pydicom its example files, and scipy.signal a linear-programming solver.
"""

import sys
from types import ModuleType


class Placeholder(ModuleType):
    def __getattr__(self, name: str) -> type:
        if name.startswith("__"):
            raise AttributeError(name)
        return type(name, (), {})


for name in (
    "PySide6.QtOpenGL",
    "PySide6.QtOpenGLWidgets",
    "pydicom.examples",
    "scipy.optimize._highspy._core",
    "scipy.optimize._highspy._highs_options",
):
    sys.modules[name] = Placeholder(name)
