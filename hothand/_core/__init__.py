"""What every kernel stands on: compilation, threads, random bits and vectorised maths."""
