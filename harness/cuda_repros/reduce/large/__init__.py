"""What a file of real size needs before the usual passes."""
