# Needs a Python 3, PyPI and conda-forge. uv goes into .tools, and makes .venv with the Python of .python-version.
PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin
PROTOS := $(wildcard protos/ilk/v1/*.proto)
# ilk calls its services through their descriptors. Only users' programs need generated clients.
PUBLIC_PROTOS := protos/ilk/v1/orchestrator.proto protos/ilk/v1/jobs.proto
STUBS ?= services
PORT ?= 50051

.PHONY: demo up down test lint format protos install clean

demo: $(UV)
	$(UV) sync --quiet --frozen --inexact --no-dev --group gensim
	$(BIN)/python -m deploy.conda_forge
	$(BIN)/ilk demo

install: $(UV)
	$(UV) sync --quiet --locked --inexact --all-extras --group gensim
	$(BIN)/python -m deploy.conda_forge
	$(BIN)/python -m compileall -q services

# The whole stack as local processes: make up INDEX="posts wiki" PORT=50051
up: install
	$(BIN)/python -m deploy.stack up --port $(PORT) $(INDEX)

down: install
	$(BIN)/python -m deploy.stack down

test: install
	.ci/browser
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint protos
	$(BIN)/buf format --diff --exit-code protos

format: install
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format --quiet .
	$(BIN)/buf format --write protos

protos: install
	$(BIN)/python -m grpc_tools.protoc -Iprotos --python_out=$(STUBS) --pyi_out=$(STUBS) \
		$(PROTOS)
	$(BIN)/python -m grpc_tools.protoc -Iprotos --grpc_python_out=$(STUBS) $(PUBLIC_PROTOS)

clean:
	rm -rf .venv .tools

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv==0.14.1
