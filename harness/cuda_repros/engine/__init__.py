"""From cases to a plan, a pack and its results."""
