import sys
from pathlib import Path

from kappadesk.cli import main

# `python -m` puts the working folder first, where a user's judges.py or annotate.py would hide our apps.
if sys.path[0] == str(Path.cwd()) and Path.cwd() != Path(__file__).resolve().parents[1]:
    sys.path.append(sys.path.pop(0))

sys.exit(main())
