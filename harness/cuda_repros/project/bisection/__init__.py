"""`bisect`: from a test that fails to the file, stage and kernel that the compiler gets wrong."""
