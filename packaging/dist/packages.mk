# The NuGet packages. `make dist` builds the programs first; `make packages` packs those that are in PROGRAMS already.
.PHONY: packages dist-packages

PROGRAMS ?= $(DIST)
PACKAGES ?= $(DIST)

dist: dist-packages
dist-packages: dist-programs

packages dist-packages:
	packaging/nuget/pack "$(PROGRAMS)" "$(PACKAGES)" $(VERSION)
