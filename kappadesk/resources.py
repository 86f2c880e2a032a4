"""Where the package keeps its templates and static files."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# A wheel carries the templates inside the package; a checkout has them at the top.
TEMPLATES = PACKAGE / "templates" if (PACKAGE / "templates").is_dir() else PACKAGE.parent / "templates"
STATIC = PACKAGE / "site" / "static"
