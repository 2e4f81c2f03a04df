// It stands in for the header that CUDA 13 removed and clang 21 still includes.
