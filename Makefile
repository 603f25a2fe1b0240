PYTHON ?= python3
BIN := .venv/bin
# Wine's drive C: holds Python and PowerShell for Windows in tools, and SchedDesk's environment in venv.
# As on Windows, it is also the share \\localhost\C$.
DRIVE := .venv/wine/drive_c
WINE := WINEPREFIX="$(CURDIR)/.venv/wine" WINEDEBUG=-all WINEPATH='C:\tools\powershell' wine

.PHONY: run test lint messages bench powershell wine

# The demo office, on http://127.0.0.1:8000. Options go in ARGS: make run ARGS="--port 8001"
run: .venv/has-product
	@$(BIN)/scheddesk serve --demo $(ARGS)

# Four processes even on two cores, since many tests wait on others. One file or folder: make test ARGS=tests/routines
test: .venv/has-tools
	$(BIN)/pytest --numprocesses 4 --dist worksteal $(ARGS)

# What SchedDesk gives to PowerShell, run by PowerShell 7 on Linux. It needs pwsh on the PATH.
powershell: .venv/has-tools
	$(BIN)/pytest tests/powershell/check_*.py $(ARGS)

# The checks for Windows and most of the suite, under Wine. It needs Wine 10 for x86-64, and micromamba.
wine: .venv/has-wine
	$(WINE) $(DRIVE)/venv/Scripts/python.exe -m pytest --numprocesses 2 --dist worksteal --timeout 900 \
		$(or $(ARGS),-o "python_files=test_*.py check_*.py" tests)

# All five run, so that one failure does not hide the next.
lint: .venv/has-tools
	@status=0; \
	$(BIN)/ruff check --output-format concise . || status=1; \
	$(BIN)/ruff format --check . || status=1; \
	$(BIN)/djangofmt --check templates || status=1; \
	$(BIN)/lint-imports || status=1; \
	$(BIN)/mypy || status=1; \
	exit $$status

# After changing a text, and again after translating it. It needs gettext.
messages: .venv/has-tools
	$(BIN)/python -m tests.catalogues

# Beside other schedulers, in about eleven minutes. docs/performance.md lists the other benchmarks.
bench: .venv/has-tools
	$(BIN)/python -m tests.benchmarks.bench_peers $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("SchedDesk needs Python 3.11 or later. Name one with: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/has-product: pyproject.toml | $(BIN)/pip
	@echo "Installing SchedDesk into .venv. This takes a minute the first time."
	@$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/has-tools: pyproject.toml | $(BIN)/pip
	@echo "Installing SchedDesk and its test tools into .venv. This takes a minute or two the first time."
	@$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[test,lint]'
	@touch $@ .venv/has-product

$(DRIVE)/venv:
	mkdir -p .venv
	$(WINE) wineboot --init
	mkdir -p .venv/wine/dosdevices/unc/localhost
	ln -sfn ../../../drive_c '.venv/wine/dosdevices/unc/localhost/C$$'
	rm -rf $(DRIVE)/tools
	CONDA_OVERRIDE_WIN=10 micromamba create --yes --quiet --prefix "$(CURDIR)/$(DRIVE)/tools" --platform win-64 \
		--override-channels --channel conda-forge python=3.13 powershell
	cp $(DRIVE)/tools/powershell/pwsh.exe $(DRIVE)/tools/powershell/powershell.exe
	$(WINE) $(DRIVE)/tools/python.exe -m venv 'C:\venv'

.venv/has-wine: pyproject.toml | $(DRIVE)/venv
	$(WINE) $(DRIVE)/venv/Scripts/python.exe -m pip install --quiet --disable-pip-version-check --editable '.[test]'
	@touch $@
