"""`python -m studio`, which is the `headrace` command without an installed package."""

import sys

from studio.cli import main

sys.exit(main())
