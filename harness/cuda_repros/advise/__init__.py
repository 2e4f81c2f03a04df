"""`advise`: which toolkit to use, for anyone, for a project or for a binary."""
