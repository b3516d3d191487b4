.PHONY: soak

SEED ?= 1
SANITIZER ?= asan

soak: MINUTES = 30
soak: ## Run mixed jobs with faults for MINUTES (30), under ASan and UBSan or with SANITIZER=tsan
	@scripts/install-deps build test hdfs
	@$(MAKE) $(SUBMAKE) VARIANT=$(SANITIZER) all
	@LADLE_BIN=build/$(SANITIZER)/ladle LADLE_SOAK_MINUTES=$(MINUTES) LADLE_SOAK_SEED=$(SEED) \
		$(VENV)/bin/pytest -qs --tb=short tests/soak $(PYTEST_ARGS)
