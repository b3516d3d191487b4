.PHONY: fuzz

fuzz: MINUTES = 10
fuzz: ## Run each fuzz target for MINUTES (10); K=word picks some
	@scripts/install-deps build test
	@LADLE_FUZZ_MINUTES=$(MINUTES) $(VENV)/bin/pytest -q -n 2 --timeout 0 $(if $(K),-k '$(K)') tests/fuzz

# Only what decodes, which spares a second build of all the rest.
FUZZED := core/ wire/ formats/ $(BUILD)/gen/ embedded \
	$(addprefix clients/,postgres/decode postgres/image postgres/pgoutput mysql/binlog mysql/values relational/tokens)
$(BUILD)/fuzz_%: $(BUILD)/obj/tests/fuzz/fuzz_%.c.o $(BUILD)/libtests.a \
		$(filter $(addprefix $(BUILD)/obj/,$(addsuffix %,$(FUZZED))),$(OBJECTS))
	@$(CC) $(FLAGS) -fsanitize=fuzzer $(LDFLAGS) $^ $(LDLIBS) -o $@
