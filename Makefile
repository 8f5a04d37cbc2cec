# make: build/pgolua and build/pgolua.so, built a file at a time so that an edit takes seconds.
# make release: the same under build/release, optimised as a whole. It is what is installed, packaged and benchmarked.
# make SANITIZE=1: the same under build/sanitize, with ASan and UBSan.
# make NO_COUNTERS=1: the same under build/uncounted, without the counters of metadata calls.
# make dist: programs for other machines, and the NuGet packages; see packaging/dist/dist.mk.
# The checks (demo, test, lint, bench) are in spec/checks.mk; install, deb and api in packaging/packaging.mk.

BUILD := build
OPTIMIZE := -O2

# The passes are many small functions over one row each; inlining them freely saves a tenth of a run.
# Only the engine is optimised as a whole, and that once, for the program and the module both.
ifneq ($(RELEASE)$(RID),)
BUILD := $(if $(RID),build/cross/$(RID),build/release)
WHOLE_ENGINE := -O3 -flto=auto --param max-inline-insns-auto=80 --param inline-unit-growth=150
endif

ifneq ($(and $(RID),$(QUICK)),)
BUILD := build/quick/cross/$(RID)
OPTIMIZE := -O0
WHOLE_ENGINE :=
endif

ifdef SANITIZE
BUILD := build/sanitize
OPTIMIZE := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
endif

ifdef NO_COUNTERS
BUILD := $(BUILD)/uncounted
CPPFLAGS += -DPGOLUA_NO_COUNTERS
endif

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
CPPFLAGS += -D_GNU_SOURCE -Iengine -I. -isystem /usr/include/lua5.4
CFLAGS += -std=c11 -g1 -fPIC -fvisibility=hidden -pthread $(OPTIMIZE) $(WARNINGS)

SYSTEM := $(if $(filter win-%,$(RID)),windows,posix)
ENGINE_SOURCES := $(sort $(filter-out engine/os/posix.c engine/os/windows.c,$(wildcard engine/*/*.c)) engine/os/$(SYSTEM).c)
BINDING_SOURCES := $(sort $(wildcard bindings/*.c host/*.c host/$(SYSTEM)/*.c))
C_SOURCES := $(sort $(wildcard engine/*/*.c bindings/*.c host/*.c host/*/*.c))
C_HEADERS := $(sort $(wildcard engine/*/*.h bindings/*.h host/*.h host/*/*.h))
SCRIPTS := $(sort $(shell find scripts rules -name '*.lua' -not -path '*/stubs/*'))
SCRIPTS += $(sort $(wildcard scripts/pgolua/native/page/*))
SCRIPTS += docs/api.md # for `help` at the prompt
# The other files in rules/ are only rule sets.
COMMAND_SCRIPTS := $(sort $(wildcard scripts/*.lua) rules/trim.lua rules/smallest.lua)
include scripts/pgolua/report/page.mk
ENGINE_OBJECTS := $(ENGINE_SOURCES:%.c=$(BUILD)/objects/%.o)
BINDING_OBJECTS := $(BINDING_SOURCES:%.c=$(BUILD)/objects/%.o) $(BUILD)/objects/scripts.o
OBJECTS := $(if $(WHOLE_ENGINE),$(BUILD)/objects/engine.o,$(ENGINE_OBJECTS)) $(BINDING_OBJECTS)

# The program links everything statically, which starts it sooner, and exports Lua for the C modules that it loads.
LIBRARIES := -ljson-c -lminizip -lz -ldeflate -lmd -lxxhash -lexpat
LUA_LIBRARIES := -llua5.4-lpeg -llua5.4-filesystem -llua5.4
# libbsd comes early, so that it serves libedit alone and the others get the same functions from libc.
STATIC_LIBRARIES := -ledit -ltinfo -lbsd $(LUA_LIBRARIES) $(LIBRARIES)
PROGRAM_LIBRARIES := -Wl,-E,--exclude-libs,libmd.a:libedit.a:libtinfo.a:libbsd.a -Wl,-Bstatic $(STATIC_LIBRARIES) -Wl,-Bdynamic
PROGRAM_ONLY := %/main.o %/line_editor.o %/line_reader.o %/signals.o

.PHONY: all release clean always
.DELETE_ON_ERROR:
all: $(BUILD)/pgolua $(BUILD)/pgolua.so

release:
	@+$(PARALLEL_MAKE) -s RELEASE=1

ifndef RELEASE
build/release/pgolua build/release/pgolua.so: release ;
endif

$(BUILD)/pgolua: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(PROGRAM_LIBRARIES) -lm -ldl -o $@

$(BUILD)/pgolua.so: $(filter-out $(PROGRAM_ONLY),$(OBJECTS))
	$(CC) $(CFLAGS) $(LDFLAGS) -shared $^ $(LIBRARIES) -lm -o $@

$(BUILD)/objects/engine.o: $(ENGINE_OBJECTS)
	+$(CC) $(CFLAGS) $(WHOLE_ENGINE) -r -flinker-output=nolto-rel $^ -o $@

$(ENGINE_OBJECTS): ENGINE_FLAGS := $(WHOLE_ENGINE)

$(BUILD)/objects/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(ENGINE_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/objects/scripts.o: $(BUILD)/scripts.c host/embedded.h
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

$(BUILD)/scripts.c: host/embed.lua $(SCRIPTS) $(BUILD)/scripts.list
	lua5.4 host/embed.lua "$(COMMAND_SCRIPTS)" $(SCRIPTS) >$@

# Changes only when the list does, so that a deleted script leaves the program too.
$(BUILD)/scripts.list: always
	@mkdir -p $(@D)
	@echo $(COMMAND_SCRIPTS) $(SCRIPTS) | cmp -s - $@ || echo $(COMMAND_SCRIPTS) $(SCRIPTS) >$@

clean:
	rm -rf build

-include $(ENGINE_OBJECTS:.o=.d) $(BINDING_OBJECTS:.o=.d)
include spec/checks.mk
include packaging/packaging.mk
include packaging/dist/dist.mk
include spec/platforms/platforms.mk
