"""The search page: rendered on the server, and usable without JavaScript."""

from dimts.query.web.app import routes
from dimts.query.web.language import LANGUAGES

# For when the server is too busy to make a page, or to ask which language the visitor reads.
BUSY = "\n".join(language("error_503") for language in LANGUAGES.values())

__all__ = ["BUSY", "routes"]
