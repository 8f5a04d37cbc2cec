# make fuzz: libFuzzer on each target in spec/fuzz/targets, under ASan and UBSan.
# make races: the threaded commands under ThreadSanitizer.
.PHONY: fuzz races

# Clang 14 has no macro for AddressSanitizer, and the engine looks for GCC's.
FUZZ_BUILD = BUILD=build/fuzz CC=clang SANITIZE=1 OPTIMIZE='-O1 -D__SANITIZE_ADDRESS__ \
  -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -w'
C_SOURCES_OF_FUZZER := spec/fuzz/driver.c

# SECONDS is the processor time that each target gets; TARGETS narrows the run to some of them.
fuzz:
	@.ci/install fuzz
	@+$(PARALLEL_MAKE) -s
	@+$(PARALLEL_MAKE) -s $(FUZZ_BUILD) build/fuzz/fuzzer
	@LUA_PATH='spec/?.lua;;' $(BUILD)/pgolua spec/fuzz/run.lua $(or $(SECONDS),600) $(TARGETS)

$(BUILD)/fuzzer: $(filter-out %/main.o,$(OBJECTS)) $(BUILD)/objects/spec/fuzz/driver.o
	$(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer $^ $(PROGRAM_LIBRARIES) -lm -ldl -o $@
