# Needs only Python and make: uv is installed into .tools if it is not on the PATH.
PYTHON ?= python3
UV := $(shell command -v uv 2>/dev/null || echo .tools/bin/uv)
RUN := $(UV) run --frozen --all-extras
MINUTES ?= 30
DOCUMENT := out/demo/sample-report.pdf
QUESTION := How many sailings did storms cancel?
LOWEST := out/lowest
WINE := UV=$(UV) scripts/wine.sh
WINE_TESTS := tests/limits/test_windows.py tests/limits/test_files.py \
	tests/limits/test_pool.py::test_only_a_spawned_worker_serves_another_document \
	tests/front/tools/test_workbook_questions.py \
	tests/front/clients/test_python_client.py::test_every_tool_works

.PHONY: demo setup test test-lowest test-wine lint generate fuzz bench package

demo: setup ## Generate a sample report, convert it and ask it a question
	$(RUN) python -m fixtures generate out/demo sample-report.pdf
	$(RUN) quire convert out/demo/sample-report.pdf --out out/demo
	$(RUN) quire search "$(DOCUMENT)" "$(QUESTION)" --limit 1

setup: | $(UV)
	$(UV) sync --frozen --all-extras

test: setup
	$(RUN) pytest -q -n 2 --dist loadfile

test-lowest: | $(UV) ## Test on the oldest Python and dependencies that pyproject.toml admits
	$(UV) venv --quiet --clear --python 3.11 $(LOWEST)
	$(UV) pip compile --quiet --python $(LOWEST) --resolution lowest-direct --all-extras \
		pyproject.toml --output-file $(LOWEST)/pins.txt
	$(UV) pip install --quiet --python $(LOWEST) -r $(LOWEST)/pins.txt --group dev --editable .
	$(LOWEST)/bin/pytest -q $(or $(TESTS),-n 2 --dist loadfile)

test-wine: | $(UV) ## Install for Windows as a user does, call every tool, and ask a question
	$(WINE) install
	$(WINE) pytest -q $(or $(TESTS),$(WINE_TESTS))
	$(WINE) python -m fixtures generate out/demo sample-report.pdf
	$(WINE) quire search "$(DOCUMENT)" "$(QUESTION)" --limit 1

lint: setup
	$(UV) lock --check --offline
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) mypy --platform win32
	$(RUN) mypy --platform darwin
	$(RUN) lint-imports

generate: setup ## Rewrite schemas/ and the generated docs from the types
	$(RUN) python -m scripts.generate

fuzz: setup
	$(RUN) python -m tests.fuzz --minutes $(MINUTES)

bench: setup ## With bytecode, as an installed Quire and the peers have it
	$(if $(CORPUS),,$(error Name the corpus: make bench CORPUS=path))
	$(RUN) python -m compileall -q cache extractor_worker limits mcp_front model services
	$(RUN) python -m benchmarks.extraction $(CORPUS)
	$(RUN) python -m benchmarks.small_files $(CORPUS)

package: setup
	$(RUN) python -m release

.tools/bin/uv:
	$(PYTHON) -m pip install --quiet --target .tools uv || \
		{ $(PYTHON) -m venv .tools && .tools/bin/pip install --quiet uv; }
