# make fuzz: libFuzzer on each target in spec/fuzz/targets, under ASan and UBSan.
# make races: the threaded commands under ThreadSanitizer.
.PHONY: fuzz races lint-fuzz-format

FUZZ_DRIVER := spec/fuzz/driver.c
TIDY_STAMPS += build/lint/$(FUZZ_DRIVER).tidy
# Clang 14 has no macro for AddressSanitizer, and the engine looks for GCC's.
FUZZ_BUILD = BUILD=build/fuzz CC=clang WARNINGS= SANITIZE=1 OPTIMIZE='-O1 -D__SANITIZE_ADDRESS__ \
  -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer'
# Unoptimised, the build saves more time than the runs lose.
RACES_BUILD = BUILD=build/races SANITIZE=1 OPTIMIZE='-O0 -g1 -fsanitize=thread'

# SECONDS is the processor time that each target gets; TARGETS narrows the run to some of them.
fuzz:
	@.ci/install fuzz
	@+$(PARALLEL_MAKE) -s
	@+$(PARALLEL_MAKE) -s $(FUZZ_BUILD) build/fuzz/fuzzer
	@LUA_PATH='spec/?.lua;;' $(BUILD)/pgolua spec/fuzz/run.lua $(or $(SECONDS),600) $(TARGETS)

races:
	@.ci/install test
	@+$(PARALLEL_MAKE) -s
	@+$(PARALLEL_MAKE) -s $(RACES_BUILD) build/races/pgolua
	@LUA_CPATH='build/?.so;;' PGOLUA_BIN=build/races/pgolua $(SPEC_LUA) spec/fuzz/races.lua

$(BUILD)/fuzzer: $(filter-out %/main.o,$(OBJECTS)) $(BUILD)/objects/$(FUZZ_DRIVER:.c=.o)
	$(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer $^ $(PROGRAM_LIBRARIES) -lm -ldl -o $@

lint-c-format: lint-fuzz-format
lint-fuzz-format:
	clang-format --dry-run --Werror $(FUZZ_DRIVER)
