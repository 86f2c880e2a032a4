import os
import subprocess
import sys

CODE = """
import django, importlib, sys
django.setup()
for name in ("import_", "imports", "export", "undo", "forget", "backup", "serve"):
    importlib.import_module(f"kappadesk.site.commands.{name}")
    assert not {"numpy", "pydantic", "kappadesk.evaluators.registry"} & sys.modules.keys(), name
"""


def test_commands_that_move_data_start_without_the_statistics_and_the_evaluators(tmp_path):
    variables = {"DJANGO_SETTINGS_MODULE": "kappadesk.settings", "KAPPADESK_HOME": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", CODE], env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
