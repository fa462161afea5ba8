"""One call from a file to a verdict: `analyse`."""
