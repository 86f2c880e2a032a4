import sys

from kappadesk.cli import main

sys.exit(main())
