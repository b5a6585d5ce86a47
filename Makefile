PYTHON ?= python3
BIN := .conda/bin
# Packages from a user's own folder or PYTHONPATH must not stand in for the environment's.
PIP_INSTALL := -I -m pip install --quiet --root-user-action=ignore

.PHONY: env env-sherpa2 demo test test-bare check bench

env: .conda/.installed

env-sherpa2: .conda-sherpa2/.installed

# Debian packages pip and venv's own copy of it apart, and either will do.
.bootstrap/.installed:
	@$(PYTHON) -m venv --clear .bootstrap >/dev/null 2>&1 \
	  || $(PYTHON) -m venv --clear --without-pip --system-site-packages .bootstrap
	@.bootstrap/bin/python -m pip --version >/dev/null 2>&1 \
	  || { echo "$(PYTHON) has no pip: install python3-pip or python3-venv" >&2; exit 1; }
	.bootstrap/bin/python -m pip install --quiet --only-binary :all: py-rattler pyyaml
	touch $@

.conda/.created: environment.yml
.conda-sherpa2/.created: environment-sherpa2.yml
.conda/.created .conda-sherpa2/.created: | .bootstrap/.installed
	.bootstrap/bin/python tools/create_env.py $^ $(@D)
	touch $@

.conda/.installed: .conda/.created pyproject.toml
	$(BIN)/python $(PIP_INSTALL) --editable ".[sherpa,slurm,htcondor,test,dev]"
	touch $@

.conda-sherpa2/.installed: .conda-sherpa2/.created pyproject.toml
	$(@D)/bin/python $(PIP_INSTALL) --editable .
	touch $@

demo: env
	$(BIN)/nnrw demo -o demo

test: env
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n auto

test-bare: env
	$(BIN)/python tools/test_bare.py $(PYTHON) -n auto

check: env
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --config-file tools/mypy_floor.ini
	$(BIN)/lint-imports --no-logo

# Apprentice is a baseline and no dependency, so it stays out of the environment.
.peers/.installed: | .conda/.installed
	$(BIN)/python $(PIP_INSTALL) --upgrade --target .peers --no-deps pyapprentice==1.1.0 \
	  scikit-learn h5py joblib threadpoolctl narwhals cloudpickle
	touch $@

bench: env .peers/.installed
	PYTHONPATH=.peers $(BIN)/python -m benchmarks.speed $(BENCH_ARGS)
