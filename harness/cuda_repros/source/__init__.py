"""CUDA C++ as text: its tokens, and the programs that we write."""
