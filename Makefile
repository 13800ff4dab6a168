PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: all install test

all: install
	.venv/bin/snakemake --cores all

test: install
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/lint-imports
	.venv/bin/mypy
	DENO_NO_UPDATE_CHECK=1 .venv/bin/deno lint src/pianoscribe/page
	.venv/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	.venv/bin/pip install --constraint constraints.txt --editable '.[test]'
	test -e .git || .venv/bin/dvc config --local core.no_scm true
	touch $@
