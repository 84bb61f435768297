PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PREDICTOR := distilbert/distilbert-base-uncased-finetuned-sst-2-english

.PHONY: setup demo test lint

setup: $(VENV)/.installed

# AllenNLP's own pins cannot be met on Python 3.11, so its two wheels go in without them.
$(VENV)/.installed: setup.py constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev]'
	$(BIN)/pip install --quiet --no-deps allennlp==2.10.1 allennlp-models==2.10.1
	touch $@

demo: setup
	rm -rf mice_runs/demo
	$(BIN)/allennlp mice $(PREDICTOR) examples/reviews.jsonl --editor google-t5/t5-small -s mice_runs/demo

test: setup
	$(BIN)/pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
