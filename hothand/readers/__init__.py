"""Readers for the files that analysts bring: any table of shots or games, to a tidy frame."""
