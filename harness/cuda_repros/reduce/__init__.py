"""Shrinks a file while it keeps failing in the same way."""
