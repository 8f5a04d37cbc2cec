# make: build/pgolua and build/pgolua.so. make SANITIZE=1: the same under build/sanitize, with ASan and UBSan.
# The checks (demo, test, lint, bench) are in spec/checks.mk.

BUILD := build
OPTIMIZE := -O2 -flto=auto
ifdef SANITIZE
BUILD := build/sanitize
OPTIMIZE := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
endif

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
CPPFLAGS += -D_GNU_SOURCE -Iengine -I. -isystem /usr/include/lua5.4
CFLAGS += -std=c11 -g -fPIC -fvisibility=hidden -pthread $(OPTIMIZE) $(WARNINGS)

ENGINE_SOURCES := $(sort $(wildcard engine/*/*.c))
BINDING_SOURCES := $(sort $(wildcard bindings/*.c))
C_SOURCES := $(ENGINE_SOURCES) $(BINDING_SOURCES)
C_HEADERS := $(sort $(wildcard engine/*/*.h bindings/*.h))
OBJECTS := $(C_SOURCES:%.c=$(BUILD)/objects/%.o)

.PHONY: all clean
all: $(OBJECTS)

$(BUILD)/objects/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

clean:
	rm -rf build

-include $(OBJECTS:.o=.d)
include spec/checks.mk
