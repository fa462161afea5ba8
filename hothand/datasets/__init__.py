"""Public data as tidy frames."""
