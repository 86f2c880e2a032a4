"""Django's SQLite backend, with a queue for the write lock.

SQLite's own waiters sleep longer and longer, up to 100 ms a time, so under load the lock lies idle while labels wait.
"""

import sqlite3
import threading
import time

from django.db.backends.sqlite3 import base

_polling = threading.Lock()  # only one waiting thread asks the database


class DatabaseWrapper(base.DatabaseWrapper):
    def _start_transaction_under_autocommit(self) -> None:
        timeout = self.settings_dict["OPTIONS"]["timeout"]
        deadline = time.monotonic() + timeout
        with self.wrap_database_errors, _polling:
            self.connection.execute("PRAGMA busy_timeout=0")
            try:
                while not self._try_to_begin(deadline):
                    time.sleep(0.001)
            finally:
                self.connection.execute(f"PRAGMA busy_timeout={round(1000 * timeout)}")

    def _try_to_begin(self, deadline: float) -> bool:
        try:
            self.connection.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            return False
        return True
