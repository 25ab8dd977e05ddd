"""A run's files as typed records. The JSON Schemas under docs/schema come from these."""
