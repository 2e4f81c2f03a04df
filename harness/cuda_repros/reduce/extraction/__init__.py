"""Cuts a miscompiled kernel out of its program, with the data of the launch that goes wrong."""
