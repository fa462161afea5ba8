"""Could the tests see a hot hand if there were one? Power on a given schedule."""
