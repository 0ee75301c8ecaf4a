"""The browser view and the figures."""
