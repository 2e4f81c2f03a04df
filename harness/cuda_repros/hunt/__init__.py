"""`hunt`: generated kernels against an evaluator, and what becomes of a mismatch."""
