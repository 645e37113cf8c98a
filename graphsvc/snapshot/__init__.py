"""The immutable, memory-mapped arrays that search reads in place of the store."""
