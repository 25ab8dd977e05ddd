"""Reads other tools' results, and stores them as runs."""
