"""Turns the bytes of a page, feed, sitemap or playlist into links. Touches neither network nor store."""
