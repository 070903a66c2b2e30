PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-spark pin

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	$(BIN)/python -c "from talent_pipeline.places.gazetteer import gazetteer; gazetteer()"
	touch $@

demo: install
	$(BIN)/talent-pipeline demo --lake data_lake/demo

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses 2 --dist loadfile

# Needs Java 17 or later.
test-spark: install
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev,spark]"
	$(BIN)/pytest --quiet -m spark talent_pipeline_tests/spark

# Needs uv. It keeps the present pins wherever pyproject.toml still allows them.
pin:
	uv pip compile --quiet pyproject.toml --all-extras --universal --python-version 3.11 --no-annotate \
		--custom-compile-command "make pin" --output-file constraints.txt
