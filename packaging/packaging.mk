# make install, uninstall, deb and rockspec, which docs/install.md describes; and make api, which writes docs/api.md.
.PHONY: install uninstall deb rockspec api

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LUA_CMODDIR ?= $(PREFIX)/lib/lua/5.4
DATADIR ?= $(PREFIX)/share
DEB_FOLDER ?= $(BUILD)
MAINTAINER ?= pgolua
GIT_URL ?= git+file://$(CURDIR)

VERSION = $(shell sed -n 's/.*PGOLUA_VERSION "\(.*\)"/\1/p' bindings/core.h)
# What is installed and packaged. RELEASED=build/pgolua installs the quick build instead.
RELEASED ?= build/release/pgolua
PACKAGING_LUA = LUA_PATH='./?.lua;;' $(RELEASED)

# Each of these is generated under $(BUILD)/share, and installed at the same place under DATADIR.
MAN_PAGE := man/man1/pgolua.1
COMPLETIONS := bash-completion/completions/pgolua zsh/site-functions/_pgolua fish/vendor_completions.d/pgolua.fish
GENERATED := $(MAN_PAGE) $(COMPLETIONS)

$(BUILD)/share/$(MAN_PAGE): packaging/man.lua packaging/pgolua.1.in packaging/commands.lua $(RELEASED)
	@mkdir -p $(@D)
	$(PACKAGING_LUA) $< $(COMMAND_SCRIPTS) >$@

$(COMPLETIONS:%=$(BUILD)/share/%): $(BUILD)/share/%: packaging/completion.lua packaging/commands.lua $(RELEASED)
	@mkdir -p $(@D)
	$(PACKAGING_LUA) $< $(firstword $(subst -, ,$(subst /, ,$*))) $(COMMAND_SCRIPTS) >$@

# Copies files and folders into a folder under DATADIR.
install_into = umask 022 && mkdir -p "$(DESTDIR)$(DATADIR)/$(1)" && cp -R --no-preserve=mode $(2) "$(DESTDIR)$(DATADIR)/$(1)"

install: $(RELEASED) $(RELEASED).so $(GENERATED:%=$(BUILD)/share/%)
	install -D -m 755 $(RELEASED) "$(DESTDIR)$(BINDIR)/pgolua"
	install -D -m 644 $(RELEASED).so "$(DESTDIR)$(LUA_CMODDIR)/pgolua.so"
	for file in $(GENERATED); do install -D -m 644 $(BUILD)/share/$$file "$(DESTDIR)$(DATADIR)/$$file" || exit; done
	$(call install_into,pgolua,$(wildcard msbuild/*))
	$(call install_into,pgolua/library,scripts/pgolua)
	$(call install_into,pgolua/examples,rules $(wildcard examples/*.lua) packaging/examples/.busted)
	$(call install_into,pgolua/examples/scripts,$(wildcard scripts/*.lua) scripts/formats)
	$(call install_into,pgolua/examples/spec,spec/rules)
	$(call install_into,doc/pgolua,README.md CHANGELOG.md docs)

uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/pgolua" "$(DESTDIR)$(LUA_CMODDIR)/pgolua.so"
	for file in $(GENERATED); do rm -f "$(DESTDIR)$(DATADIR)/$$file" || exit; done
	rm -rf "$(DESTDIR)$(DATADIR)/pgolua" "$(DESTDIR)$(DATADIR)/doc/pgolua"

# The files of others that are inside the program.
BUILT_IN = $(foreach library,$(STATIC_LIBRARIES:-l%=lib%.a),$(shell $(CC) -print-file-name=$(library))) \
  $(shell lua5.4 -e 'print((package.searchpath("argparse", package.path)))') $(D3_HIERARCHY)

deb: $(RELEASED) $(RELEASED).so $(GENERATED:%=$(BUILD)/share/%)
	rm -rf $(BUILD)/deb
	$(MAKE) --no-print-directory install DESTDIR=$(BUILD)/deb/debian/pgolua PREFIX=/usr BINDIR=/usr/bin DATADIR=/usr/share \
	  LUA_CMODDIR=/usr/lib/$(shell $(CC) -print-multiarch)/lua/5.4
	packaging/deb $(BUILD)/deb "$(DEB_FOLDER)" $(VERSION) "$(MAINTAINER)" $(BUILT_IN)

rockspec:
	@mkdir -p $(BUILD)
	sed -e 's|^version = .*|version = "$(VERSION)-1"|' -e 's|^source = .*|source = { url = "$(GIT_URL)" }|' \
	  pgolua-dev-1.rockspec >$(BUILD)/pgolua-$(VERSION)-1.rockspec

api:
	@mkdir -p $(BUILD)
	LUA_PATH='./?.lua;;' lua5.4 packaging/api/write.lua >$(BUILD)/api.md
	cp $(BUILD)/api.md docs/api.md
