"""The browser view and the figures."""

PORT = 8470
"""Where the view is served, unless that port is taken."""
