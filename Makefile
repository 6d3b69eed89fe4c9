# Needs only Python and make: uv is installed into .tools if it is not on the PATH.
PYTHON ?= python3
UV := $(shell command -v uv 2>/dev/null || echo .tools/bin/uv)
RUN := $(UV) run --frozen --all-extras
MINUTES ?= 30

.PHONY: demo setup test lint generate fuzz bench package

demo: setup ## Generate a sample report, convert it and ask it a question
	$(RUN) python -m fixtures generate out/demo sample-report.pdf
	$(RUN) quire convert out/demo/sample-report.pdf --out out/demo
	$(RUN) quire search out/demo/sample-report.pdf "How many sailings did storms cancel?" --limit 1

setup: | $(UV)
	$(UV) sync --frozen --all-extras

test: setup
	$(RUN) pytest -q -n 2 --dist loadfile

lint: setup
	$(UV) lock --check --offline
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) mypy --platform win32
	$(RUN) mypy --platform darwin
	$(RUN) lint-imports

generate: setup ## Rewrite schemas/ and docs/configuration.md from the types
	$(RUN) python -m scripts.generate

fuzz: setup
	$(RUN) python -m tests.fuzz --minutes $(MINUTES)

bench: setup
	$(if $(CORPUS),,$(error Name the corpus: make bench CORPUS=path))
	$(RUN) python -m benchmarks.extraction $(CORPUS)

package: setup
	$(RUN) python -m release

.tools/bin/uv:
	$(PYTHON) -m pip install --quiet --target .tools uv || \
		{ $(PYTHON) -m venv .tools && .tools/bin/pip install --quiet uv; }
