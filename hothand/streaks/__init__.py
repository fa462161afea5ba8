"""Streak statistics, their exact bias, tests and shot quality."""
