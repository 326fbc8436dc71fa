"""The light estimate, and the image corrections of both papers."""
