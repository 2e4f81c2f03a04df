"""Reduces a kernel that has been cut out, with no host code in its tests."""
