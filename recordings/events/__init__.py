"""Events in memory: their columns, their order, and their representations as arrays."""
