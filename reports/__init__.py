"""Reads runs and draws them. Every verdict comes from verdicts.json; none is decided here."""
