"""Prepare all the data, or exit with status 1 and the reason."""

import sys

from . import DataUnavailable, edition, prepare

if __name__ == "__main__":
    try:
        prepare()
    except DataUnavailable as error:
        sys.exit(str(error))
    print(f"The {edition()} data is ready.")
