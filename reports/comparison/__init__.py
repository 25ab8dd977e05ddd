"""Sets runs side by side: `python -m reports.comparison RUN... --out DIR`."""
