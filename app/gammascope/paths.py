"""Where bundled files are: in the checkout if this runs from one, and otherwise inside the package."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_INSTALLED = (_PACKAGE / "resources").is_dir()

RESOURCES = (_PACKAGE if _INSTALLED else _PACKAGE.parents[1]) / "resources"
MANUAL = (RESOURCES if _INSTALLED else _PACKAGE.parents[1]) / "docs"
