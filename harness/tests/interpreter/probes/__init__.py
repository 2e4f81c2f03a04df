"""Small kernels whose answers on a real GPU are stored, and which the interpreter must repeat."""
