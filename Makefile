PYTHON ?= python3
STOCK_PYTHON ?= python3.10
VENV ?= .venv
BIN := $(VENV)/bin
PREDICTOR := distilbert/distilbert-base-uncased-finetuned-sst-2-english
ALLENNLP := allennlp==2.10.1 allennlp-models==2.10.1

.PHONY: setup demo test lint test-wheel test-stock test-platforms

setup: $(VENV)/.installed

# AllenNLP's own pins cannot be met on Python 3.11, so its two wheels go in without them.
$(VENV)/.installed: setup.py constraints.txt $(wildcard mice_allennlp/*/_mice_allennlp_*.py)
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev]'
	$(BIN)/pip install --quiet --no-deps $(ALLENNLP)
	touch $@

demo: setup
	rm -rf mice_runs/demo
	$(BIN)/allennlp mice $(PREDICTOR) examples/reviews.jsonl -s mice_runs/demo

test: setup
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The README's install line, from a wheel, in a new environment.
test-wheel: setup
	rm -rf .venv-wheel build dist
	$(PYTHON) -m venv .venv-wheel
	.venv-wheel/bin/pip wheel --quiet --no-deps --wheel-dir dist .
	. .venv-wheel/bin/activate && export PIP_CONSTRAINT=constraints.txt PIP_QUIET=1 && \
	  eval "$$(sed -n 's|^pip install \. &&|pip install dist/*.whl \&\&|p' README.md)"
	MICE_INSTALLED=.venv-wheel $(BIN)/pytest tests/installs -k 'not stock'

# An AllenNLP user's own environment, in which installing us must change no package's version.
test-stock: setup
	rm -rf .venv-stock build
	$(STOCK_PYTHON) -m venv .venv-stock
	.venv-stock/bin/pip install --quiet $(ALLENNLP) 'numpy<1.24'
	.venv-stock/bin/pip freeze > .venv-stock/before.txt
	.venv-stock/bin/pip install --quiet .
	.venv-stock/bin/pip freeze > .venv-stock/after.txt
	! grep --fixed-strings --line-regexp --invert-match --file .venv-stock/after.txt .venv-stock/before.txt
	MICE_INSTALLED=.venv-stock $(BIN)/pytest tests/installs

# Whether the install resolves on other machines, with no compiler. It runs nothing there. Intel Macs
# have only AllenNLP's own torch, and five of its pins are plain Python with no wheel.
RESOLVE = MACOSX_DEPLOYMENT_TARGET=14.0 $(BIN)/uv pip compile - --quiet --only-binary :all:
test-platforms: setup
	rm -rf $(VENV)/wheel build
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir $(VENV)/wheel .
	set -e; for platform in aarch64-apple-darwin x86_64-pc-windows-msvc aarch64-manylinux_2_35; do \
	  echo "$$(ls $(VENV)/wheel/*.whl)[openai,pandas,peft,ray,serve,setfit,skops]" | $(RESOLVE) \
	    --python-version 3.11 --python-platform $$platform -c constraints.txt > /dev/null; \
	  echo "$$platform resolves"; \
	done
	ls $(VENV)/wheel/*.whl | $(RESOLVE) --python-version 3.10 --python-platform x86_64-apple-darwin \
	  --no-binary fairscale,pathtools,promise,termcolor,word2number > /dev/null
