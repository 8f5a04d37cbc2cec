# The Windows program. Debian has few libraries built for Windows, so they are compiled from its source packages.
CC := x86_64-w64-mingw32-gcc-posix
STRIP := x86_64-w64-mingw32-strip
EXTENSION := .exe
SOURCE := $(FOREIGN)/source
NOTICES := $(WINDOWS_PACKAGES:%=$(SOURCE)/%) mingw-w64-common

CPPFLAGS += $(WINDOWS_FLAGS)
CFLAGS := $(filter-out -fPIC -fvisibility=hidden,$(CFLAGS))
DIST_LIBRARIES := -static -Wl,--stack,8388608,--no-insert-timestamp,--gc-sections -lws2_32 -liphlpapi -luserenv -lpsapi

in = $(patsubst %,$(1)/%.c,$(2))
LIBRARY_SOURCES := \
  $(call in,lua5.4/src,lapi lauxlib lbaselib lcode lcorolib lctype ldblib ldebug ldo ldump lfunc lgc linit liolib llex \
    lmathlib lmem loadlib lobject lopcodes loslib lparser lstate lstring lstrlib ltable ltablib ltm lundump lutf8lib lvm lzio) \
  $(call in,lua-lpeg,lpcap lpcode lpprint lptree lpvm) lua-filesystem/src/lfs.c \
  $(call in,expat/expat/lib,xmlparse xmlrole xmltok) \
  $(call in,json-c,arraylist debug json_object json_object_iterator json_tokener json_util linkhash printbuf random_seed \
    strerror_override) \
  $(call in,minizip,ioapi unzip zip) $(call in,zlib,adler32 crc32 deflate inffast inflate inftrees trees zutil) \
  $(call in,libdeflate/lib,crc32 deflate_compress deflate_decompress utils x86/cpu_features) xxhash/xxhash.c \
  $(call in,libmd/src,md5 sha1 sha2) \
  $(call in,libuv1/src,fs-poll idna inet random strscpy threadpool timer uv-common uv-data-getter-setters) \
  $(call in,libuv1/src/win,async core detect-wakeup error fs fs-event getaddrinfo getnameinfo handle loop-watcher pipe poll \
    process process-stdio signal stream tcp thread tty udp util winapi winsock)
LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.c=$(BUILD)/libraries/%.o)
OBJECTS += $(LIBRARY_OBJECTS) $(BUILD)/objects/manifest.o

# In place of what each library's own configure step would find.
JSON_C_HAS := STDINT_H INTTYPES_H STDARG_H STDLIB_H STRINGS_H LIMITS_H FCNTL_H UNISTD_H SYS_STAT_H SYS_TYPES_H SNPRINTF \
  VSNPRINTF VASPRINTF STRDUP STRCASECMP STRNCASECMP STRTOLL STRTOULL DECL_INFINITY DECL_ISINF DECL_ISNAN DECL_NAN
$(BUILD)/libraries/json-c/%: FOUND := -D_GNU_SOURCE $(JSON_C_HAS:%=-DHAVE_%) -DSTDC_HEADERS -DSIZEOF_INT=4 -DSIZEOF_LONG=4 \
  -DSIZEOF_LONG_LONG=8 -DSIZEOF_INT64_T=8 -DSIZEOF_SIZE_T=8 -DSIZEOF_SSIZE_T=8 -I$(FOREIGN)/include/json-c
$(BUILD)/libraries/expat/%: FOUND := -DXML_DTD -DXML_NS -DXML_GE=1 -DXML_CONTEXT_BYTES=1024 -DBYTEORDER=1234
$(BUILD)/libraries/libmd/%: FOUND := -DLITTLE_ENDIAN=1234 -DBIG_ENDIAN=4321 -DBYTE_ORDER=1234
$(BUILD)/libraries/libuv1/%: FOUND := -DWIN32_LEAN_AND_MEAN -I$(SOURCE)/libuv1/src
$(BUILD)/libraries/lua5.4/%: FOUND := -DLUA_COMPAT_5_3

$(LIBRARY_OBJECTS): $(BUILD)/libraries/%.o: packaging/dist/windows.mk | $(BUILD)/libraries/config.h
	@mkdir -p $(@D)
	$(CC) $(WINDOWS_FLAGS) -I$(BUILD)/libraries $(FOUND) $(OPTIMIZE) -w -c $(SOURCE)/$*.c -o $@

$(BUILD)/libraries/config.h:
	@mkdir -p $(@D)
	touch $@ $(@D)/expat_config.h

$(BUILD)/objects/manifest.o: host/windows/pgolua.manifest
	@mkdir -p $(@D)
	echo '1 24 "$<"' | x86_64-w64-mingw32-windres --preprocessor=cat -O coff -o $@

$(ENGINE_OBJECTS) $(BINDING_OBJECTS) $(LIBRARY_OBJECTS): | $(SOURCE)/lua5.4 $(FOREIGN)/include/unicode
