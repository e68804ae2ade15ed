"""The entry point of `python -m recausal`."""

import sys

from recausal.cli import main

sys.exit(main())
