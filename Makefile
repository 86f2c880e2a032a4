PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python

.PHONY: demo test lint bench messages pin

demo: .venv/installed
	KAPPADESK_HOME="$${KAPPADESK_HOME:-.demo}" $(BIN)/kappadesk demo

test: .venv/installed-dev
	$(BIN)/pytest -q -n 2 --dist loadfile $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/python -m mypy
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings

# POTATO and LABEL_STUDIO name the peers' virtual environments. See docs/benchmarks.md.
bench: .venv/installed-dev
	$(BIN)/python -m tests.benchmarks.speed $(if $(POTATO),--potato $(POTATO)) $(if $(LABEL_STUDIO),--label-studio $(LABEL_STUDIO)) $(ARGS)

# Collects new text into the Chinese catalogue, and compiles it. Needs GNU gettext.
messages: .venv/installed-dev
	$(BIN)/python manage.py makemessages --settings tests.settings -l zh_Hans --no-location --no-obsolete --no-wrap --ignore tests --ignore build
	msgfmt --check -o kappadesk/locale/zh_Hans/LC_MESSAGES/django.mo kappadesk/locale/zh_Hans/LC_MESSAGES/django.po

pin: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml -o requirements.txt
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml -c requirements.txt \
		--extra dev --extra postgres --extra redis --extra parquet --extra sso --extra tune --extra documents -o requirements-dev.txt

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv

.venv/installed: requirements.txt pyproject.toml | $(BIN)/uv
	$(INSTALL) -r requirements.txt -e .
	touch $@

.venv/installed-dev: requirements-dev.txt pyproject.toml | $(BIN)/uv
	$(INSTALL) -r requirements-dev.txt -e .
	touch $@
