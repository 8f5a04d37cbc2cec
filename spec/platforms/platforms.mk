# make platforms: black-box specs against the programs of `make dist`, under Wine, under QEMU, and without glibc.
# It also compiles the sources for macOS, and installs the NuGet packages with the portable program in them.
# QUICK=1 is the short pass: fewer specs, against programs that are built without optimisation.
.PHONY: platforms

ON_EVERY_PLATFORM := spec/platforms spec/trim/ordinary_input_spec.lua
ON_WINDOWS := spec/host/failure_spec.lua
ifndef QUICK
ON_EVERY_PLATFORM += spec/fuzz/saved_text_spec.lua $(patsubst %,spec/trim/%_spec.lua,modes rules substitutions)
ON_WINDOWS += spec/emit/bad_input_spec.lua spec/illink/illink_spec.lua spec/host/escaping_spec.lua \
  $(patsubst %,spec/trim/%_spec.lua,application descriptors left_out link_attributes output_folder preview questions \
    smallest subfolders target)
endif

RUN_ON = PGOLUA_DIST=$(DIST) $(SPEC_LUA) spec/support/run_suite.lua --on

# One Wine server serves all the runs, so that none starts it under a spec's limits. The first run sets Wine up, noisily.
platforms:
	@.ci/install test
	@+$(PARALLEL_MAKE) -s
	@+$(MAKE) --no-print-directory dist-programs macos
	@mkdir -p build/wine
	@export WINEPREFIX=$(abspath build/wine) PGOLUA_DIST=$(DIST); trap 'wineserver --kill' EXIT; \
	  wineserver --persistent; spec/platforms/win-x64 --version 2>/dev/null; \
	  $(RUN_ON) win-x64 $(ON_EVERY_PLATFORM) $(ON_WINDOWS)
	@$(RUN_ON) linux-arm64 $(ON_EVERY_PLATFORM)
	@$(RUN_ON) linux-musl-x64 $(ON_EVERY_PLATFORM)
	@PGOLUA_BIN=$(DIST)/linux-x64/pgolua busted spec/packages/tool_spec.lua $(if $(QUICK),,spec/packages/msbuild_spec.lua)
