"""Prepare a tidy table from each public file. Any change here rebuilds the cached tables."""
