"""Reads PTX, and the passes that shrink it."""
