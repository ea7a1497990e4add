"""The rendered site, which `nbdev-docs` builds. SITE names another folder than _docs."""

import os
from pathlib import Path

from bs4 import BeautifulSoup

ROOT = Path(__file__).parents[2]
SITE = Path(os.environ.get("SITE", ROOT / "_docs"))
assert (SITE / "index.html").exists(), f"there is no site in {SITE}: run nbdev-docs"


def pages(*shelves):
    """The pages on these shelves, as paths from the site's top."""
    found = [path for shelf in shelves for path in sorted((SITE / shelf).rglob("*.html"))]
    return [path.relative_to(SITE).as_posix() for path in found]


def parsed(page):
    return BeautifulSoup((SITE / page).read_text("utf-8"), "html.parser")
