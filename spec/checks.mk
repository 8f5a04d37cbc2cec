# The demo, the specs, the benchmarks and the lint. Each installs what it lacks before it starts a second make,
# which then sees the new headers.
.PHONY: demo test spec jit bench lint format lint-c-format lint-lua lint-lua-format lint-lua-types

PARALLEL_MAKE = $(MAKE) --no-print-directory $(if $(findstring jobserver,$(MAKEFLAGS)),,-j$(shell nproc))
SPEC_LUA = LUA_PATH='spec/?.lua;;' lua5.4
STYLUA = NODE_PATH=build/lint/node_modules node .ci/stylua.cjs
LUA_FILES = $(shell find $(wildcard scripts rules packaging spec docs examples) -name '*.lua' | sort)
TIDY_FLAGS = $(CPPFLAGS) $(filter -std=%,$(CFLAGS))
TIDY_STAMPS = $(C_SOURCES:%=build/lint/%.tidy)

demo:
	@.ci/install test
	@+$(PARALLEL_MAKE) -s
	@$(SPEC_LUA) spec/fixtures/demo/run.lua

# SPECS narrows the run to some files or folders.
test:
	@.ci/install test
	@+$(PARALLEL_MAKE) -s
	@+$(PARALLEL_MAKE) -s SANITIZE=1
	@$(SPEC_LUA) spec/support/run_suite.lua $(SPECS)

# The same without the sanitized build, for the loop of editing and trying.
spec:
	@.ci/install test
	@+$(PARALLEL_MAKE) -s
	@$(SPEC_LUA) spec/support/run_suite.lua --plain $(SPECS)

# RSP names a response file that the SDK wrote for ILLink.
jit:
	@.ci/install test
	@+$(PARALLEL_MAKE) -s
	@PGOLUA_BIN=$(BUILD)/pgolua $(SPEC_LUA) spec/support/run_jit.lua $(RSP)

# ONLY narrows the run to some groups, each a GROUP_bench.lua file in spec/bench.
bench:
	@.ci/install bench
	@+$(PARALLEL_MAKE) -s all release
	@PGOLUA_BIN=build/release/pgolua $(SPEC_LUA) spec/bench/run.lua $(ONLY)

lint:
	@.ci/install lint
	@+$(PARALLEL_MAKE) -s -k --output-sync lint-c-format lint-lua lint-lua-format lint-lua-types $(TIDY_STAMPS)

format:
	@.ci/install lint
	@clang-format -i $(C_SOURCES) $(C_HEADERS)
	@$(STYLUA) write $(LUA_FILES)

lint-c-format:
	clang-format --dry-run --Werror $(C_SOURCES) $(C_HEADERS)

lint-lua:
	luacheck --quiet --no-color $(LUA_FILES)

lint-lua-format:
	$(STYLUA) check $(LUA_FILES)

lint-lua-types:
	build/lint/conda/bin/lua-language-server --check=. --checklevel=Warning --logpath=build/lint/types \
	  --metapath=build/lint/meta >build/lint/types.txt || { tr '\r' '\n' <build/lint/types.txt | grep -v '^[>= ]*[0-9/]* *$$'; false; }

# The Windows sources are read with that system's headers.
WINDOWS_TIDY_STAMPS = $(filter build/lint/host/windows/% %/windows.c.tidy,$(TIDY_STAMPS))
$(WINDOWS_TIDY_STAMPS): TIDY_FLAGS += --target=x86_64-w64-mingw32 -isystem /usr/share/mingw-w64/include $(WINDOWS_FLAGS)
$(WINDOWS_TIDY_STAMPS): | build/foreign/source/lua5.4 build/foreign/include/unicode

# clang-tidy counts the warnings it suppressed on stderr, so its output is shown only when it fails.
build/lint/%.tidy: % $(C_HEADERS) .clang-tidy
	mkdir -p $(@D)
	clang-tidy --quiet $< -- $(TIDY_FLAGS) >$@.txt 2>&1 || { cat $@.txt; false; }
	mv $@.txt $@
include spec/fuzz/fuzz.mk
