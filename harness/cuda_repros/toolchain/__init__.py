"""Toolkits, host compilers, drivers and tools: finding, installing and running them."""
