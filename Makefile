# `make help` lists the targets. VARIANT=asan, tsan or fuzz builds under build/VARIANT/.

VERSION := 0.1.0
BUILD := build$(if $(VARIANT),/$(VARIANT))
LAYERS := server cli handlers jobs engine clients formats wire core
PACKAGES := glib-2.0 jansson libmicrohttpd gnutls libcurl libpq sqlite3 snappy libzstd libdeflate zlib \
	liblz4 liblzma libxxhash libxml-2.0 yajl libprotobuf-c libmariadb odbc krb5 krb5-gssapi

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wvla -Wno-unused-parameter $(if $(CI),-Werror)
# Headers of libraries count as system headers, so that the warnings are about our code alone.
PREPROCESSOR := -I. -I$(BUILD)/gen -D_GNU_SOURCE -DLADLE_VERSION='"$(VERSION)"' \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES) 2>/dev/null))
LDLIBS := -Wl,--as-needed $(shell pkg-config --libs $(PACKAGES) 2>/dev/null) \
	-lavro -lbz2 -lstdc++ -lm -pthread

FLAGS_asan := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
FLAGS_tsan := -O1 -fsanitize=thread
FLAGS_fuzz := $(FLAGS_asan) -fsanitize=fuzzer-no-link
ifneq ($(VARIANT),)
CC := clang
CXX := clang++
endif
FLAGS := $(CFLAGS) -fstack-protector-strong $(FLAGS_$(VARIANT))
COMPILE = $(PREPROCESSOR) $(CPPFLAGS) $(WARNINGS) $(FLAGS) -MMD -MP -c $< -o $@

find = $(sort $(if $(wildcard $(1)),$(shell find $(wildcard $(1)) -type f -name '$(2)')))
SOURCES := $(call find,$(LAYERS),*.c) $(call find,$(LAYERS),*.cc)
PROTOS := $(call find,$(LAYERS),*.proto)
GENERATED := $(PROTOS:%.proto=$(BUILD)/gen/%.pb-c.c)
EMBEDDED := $(call find,openapi,*.json) $(call find,server/dashboard,*) \
	$(filter-out sql/sample/% sql/setup/%,$(call find,sql,*.sql))
OBJECTS := $(patsubst %,$(BUILD)/obj/%.o,$(SOURCES) $(GENERATED)) $(BUILD)/obj/embedded_files.o
MAIN := $(BUILD)/obj/server/main.c.o
UNIT_SOURCES := $(call find,tests/unit,test_*.c)
UNIT_TESTS := $(UNIT_SOURCES:tests/unit/%.c=$(BUILD)/unit/%)
# The other C files beside the unit tests and fuzz targets are helpers that all of them link.
TEST_HELPERS := $(patsubst %,$(BUILD)/obj/%.o,$(filter-out tests/unit/test_% tests/fuzz/fuzz_%, \
	$(call find,tests/unit tests/fuzz,*.c)))

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all help clean unit format lint-c lint-changed FORCE

all: $(BUILD)/ladle ## Build build/ladle

help: ## List these targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 16

clean: ## Remove all that was built
	rm -rf build

$(BUILD)/ladle: $(MAIN) $(BUILD)/libladle.a
	$(CC) $(FLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

$(BUILD)/libladle.a: $(filter-out $(MAIN),$(OBJECTS)) $(BUILD)/file-list
	@rm -f $@
	@$(AR) qcsT $@ $(filter %.o,$^)

$(BUILD)/libtests.a: $(TEST_HELPERS)
	@rm -f $@
	@$(AR) qcsT $@ $^

# Changes only when a file comes or goes.
$(BUILD)/file-list: FORCE
	@mkdir -p $(@D)
	@echo '$(SOURCES) $(EMBEDDED)' | cmp -s - $@ || echo '$(SOURCES) $(EMBEDDED)' > $@

$(BUILD)/obj/%.c.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) -std=gnu17 $(COMPILE)

$(BUILD)/obj/%.cc.o: %.cc
	@mkdir -p $(@D)
	@echo "CXX $<"
	@$(CXX) -std=c++17 -fno-exceptions $(COMPILE)

$(BUILD)/gen/%.pb-c.c: %.proto
	@mkdir -p $(@D)
	protoc-c --c_out=$(BUILD)/gen $<

$(BUILD)/obj/embedded_files.o: core/embed.sh $(EMBEDDED) $(BUILD)/file-list
	@mkdir -p $(@D)
	@sh core/embed.sh $(EMBEDDED) | $(CC) $(PREPROCESSOR) $(FLAGS) -x c -c - -o $@

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.c.o $(BUILD)/libtests.a $(BUILD)/libladle.a
	@mkdir -p $(@D)
	@$(CC) $(FLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

unit: $(foreach test,$(UNIT_TESTS),$(if $(findstring $(K)_,$(notdir $(test))_)$(findstring $(K),$(notdir $(test))),$(test))) ## Run the C unit tests
	@for test in $^; do echo "$$test"; $$test > $$test.log 2>&1 || { cat $$test.log; exit 1; }; done

C_FILES := $(foreach pattern,*.c *.cc *.h,$(call find,$(LAYERS) tests bench,$(pattern)))
tidy_stamps = $(patsubst %,$(BUILD)/tidy/%.ok,$(filter %.c %.cc,$(1)))

format: ## Format the C sources
	clang-format -i $(C_FILES)

lint-c: $(call tidy_stamps,$(C_FILES))
	@clang-format --dry-run --Werror $(C_FILES)

CHANGED = $(filter $(C_FILES),$(shell git diff --name-only origin/main; git ls-files -o --exclude-standard))
lint-changed: ## Format and lint the C files that differ from origin/main
	$(if $(CHANGED),@clang-format -i $(CHANGED))
	$(if $(call tidy_stamps,$(CHANGED)),@$(MAKE) -k $(call tidy_stamps,$(CHANGED)))

# The object stands for the headers that the source includes.
$(BUILD)/tidy/%.ok: % $(BUILD)/obj/%.o .clang-tidy
	@mkdir -p $(@D)
	@echo "TIDY $<"
	@clang-tidy --quiet $< -- $(PREPROCESSOR) $(WARNINGS) -fno-caret-diagnostics
	@touch $@

include $(wildcard mk/*.mk)
-include $(call find,$(BUILD)/obj,*.d)
