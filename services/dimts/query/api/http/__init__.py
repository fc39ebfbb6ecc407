"""The HTTP form of the partners' API."""
