"""The search page: rendered on the server, and usable without JavaScript."""

from dimts.query.web.app import routes

__all__ = ["routes"]
