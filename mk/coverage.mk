.PHONY: coverage coverage-report

# The counters live in files that all processes of a program map (%c%m), so one that is killed loses none.
COUNTS := $(CURDIR)/build/coverage/counts
ifeq ($(VARIANT),coverage)
FLAGS += -O1 -g0 -fprofile-instr-generate=$(COUNTS)/%c%m.profraw -fcoverage-mapping \
	-fprofile-update=atomic -mllvm -runtime-counter-relocation -Qunused-arguments
endif

# These run other builds of the program, which count nothing.
OTHER_BUILDS := $(addprefix --ignore=tests/,fuzz deploy/test_packages.py harness/test_bench.py)
MARKERS ?= $(if $(SLOW),slow or not slow,$(NOT_SLOW))

coverage: override PYTEST_ARGS += $(OTHER_BUILDS)
coverage: ## Measure the lines of C that the tests reach; SLOW=1 runs the slow ones too, KEEP=1 adds to the last count
	@scripts/install-deps build test hdfs coverage
	@$(if $(KEEP),,rm -rf $(COUNTS))
	@mkdir -p $(COUNTS)
	@$(MAKE) $(SUBMAKE) VARIANT=coverage all unit
	@$(call pytest,build/coverage/ladle,$(MARKERS)); status=$$?; $(MAKE) $(SUBMAKE) coverage-report && exit $$status

coverage-report:
	@llvm-profdata merge -sparse $(COUNTS)/*.profraw -o build/coverage/merged.profdata
	@llvm-cov export -format=lcov -instr-profile build/coverage/merged.profdata build/coverage/ladle $(LAYERS) \
		> build/coverage/lcov.info
	@$(VENV)/bin/python scripts/coverage_report.py build/coverage/lcov.info build/coverage/bare
