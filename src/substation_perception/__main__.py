"""`python -m substation_perception` is the `substation` command."""

import sys

from .cli.main import main

sys.exit(main())
