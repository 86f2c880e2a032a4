"""People's work: accounts, projects, queues, labels and their data."""

from kappadesk import moved as moved  # lets earlier import paths work
