import multiprocessing
import sys

from gammascope.cli import main

if __name__ == "__main__":
    multiprocessing.freeze_support()  # A frozen application is also its own study workers.
    sys.exit(main())
