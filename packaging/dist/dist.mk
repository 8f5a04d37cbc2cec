# make dist: programs that need nothing installed, in build/dist/RID. RIDS narrows it to some platforms.
# Each is built by a second make, with RID set. Other systems' libraries are unpacked under build/foreign.
.PHONY: dist dist-programs dist-program macos

RIDS ?= linux-x64 linux-arm64 win-x64
FOREIGN := build/foreign
DIST := $(if $(QUICK),build/quick/dist,build/dist)

WINDOWS_FLAGS := -D_WIN32_WINNT=0x0A00 -D_FILE_OFFSET_BITS=64 -D__USE_MINGW_ANSI_STDIO=1 -DXML_STATIC \
  -isystem /usr/include/lua5.4 -isystem $(FOREIGN)/include -isystem $(FOREIGN)/source/libuv1/include

LINUX_PACKAGES := liblua5.4-dev lua-lpeg-dev lua-filesystem-dev libexpat1-dev libjson-c-dev libminizip-dev zlib1g-dev \
  libdeflate-dev libxxhash-dev libmd-dev libedit-dev libncurses-dev libbsd-dev
WINDOWS_PACKAGES := lua5.4 lua-lpeg lua-filesystem expat json-c minizip zlib libdeflate xxhash libmd libuv1
# What every program holds, whatever its compiler.
COMMON_NOTICES := libicu-dev lua-argparse node-d3-hierarchy

dist: dist-programs
include packaging/dist/packages.mk

dist-programs:
	@.ci/install dist
	@+for rid in $(RIDS); do $(PARALLEL_MAKE) -s RID=$$rid dist-program || exit; done

$(FOREIGN)/arm64/usr:
	packaging/dist/unpack $(@D) arm64 $(LINUX_PACKAGES)

$(FOREIGN)/source/lua5.4:
	packaging/dist/unpack $(@D) source $(WINDOWS_PACKAGES)

# The headers that are the same for every system, apart from this machine's C library.
SHARED_HEADERS := unicode json-c minizip zlib.h zconf.h libdeflate.h xxhash.h expat.h expat_external.h md5.h sha1.h sha2.h \
  histedit.h
$(FOREIGN)/include/unicode:
	mkdir -p $(@D)
	ln -sf $(SHARED_HEADERS:%=/usr/include/%) /usr/include/$(shell gcc -print-multiarch)/lua5.4-deb-multiarch.h $(@D)

# No macOS program can be run here, so its sources are only compiled.
macos: $(FOREIGN)/include/unicode
	@.ci/install macos
	@+$(PARALLEL_MAKE) -s RID=osx-arm64 QUICK=1 objects

ifeq ($(RID),linux-x64)
CC := x86_64-linux-gnu-gcc
STRIP := x86_64-linux-gnu-strip
NOTICES := $(LINUX_PACKAGES) libc6-dev
endif

ifeq ($(RID),linux-arm64)
CC := aarch64-linux-gnu-gcc
STRIP := aarch64-linux-gnu-strip
NOTICES := $(LINUX_PACKAGES) libc6-dev
CPPFLAGS += -isystem $(FOREIGN)/arm64/usr/include -isystem $(FOREIGN)/arm64/usr/include/aarch64-linux-gnu -isystem $(FOREIGN)/include
LDFLAGS += -L$(FOREIGN)/arm64/usr/lib/aarch64-linux-gnu
# A fused multiply and add rounds once, and would make output differ.
CFLAGS += -ffp-contract=off
$(ENGINE_OBJECTS) $(BINDING_OBJECTS): | $(FOREIGN)/arm64/usr $(FOREIGN)/include/unicode
endif

ifeq ($(RID),win-x64)
include packaging/dist/windows.mk
endif

ifeq ($(RID),osx-arm64)
CC := $(FOREIGN)/zig/bin/zig cc -target aarch64-macos
CPPFLAGS += -isystem $(FOREIGN)/include -Werror
.PHONY: objects
objects: $(ENGINE_OBJECTS) $(BINDING_OBJECTS)
endif

ifdef RID
PROGRAM := $(DIST)/$(RID)/pgolua$(EXTENSION)
dist-program: $(PROGRAM) $(DIST)/$(RID)/NOTICES.txt

# Linked whole, it runs on any Linux. The linker warns of the parts of glibc that load libraries: Lua's `require` of C
# modules, and libedit's completion of ~user, which pgolua does not use.
DIST_LIBRARIES ?= -static $(STATIC_LIBRARIES) -lm -Wl,--gc-sections
$(PROGRAM): $(OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(DIST_LIBRARIES) -o $@ 2>$(BUILD)/link.txt || { cat $(BUILD)/link.txt >&2; false; }
	$(STRIP) $@

$(DIST)/$(RID)/NOTICES.txt: packaging/dist/notices packaging/dist/dist.mk $(PROGRAM)
	$< $(NOTICES) $(COMMON_NOTICES) >$@
endif
