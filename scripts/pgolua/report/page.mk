# The files of the HTML report, which are embedded like scripts. The treemap's layout library and its licence come
# from Debian's node-d3-hierarchy; elsewhere, set these two to the same files of the npm package d3-hierarchy.
D3_HIERARCHY ?= /usr/share/nodejs/d3-hierarchy/dist/d3-hierarchy.min.js
D3_LICENCE ?= /usr/share/doc/node-d3-hierarchy/copyright

PAGE_LIBRARY := $(BUILD)/page/d3-hierarchy.js
SCRIPTS += $(sort $(wildcard scripts/pgolua/report/page/*)) $(PAGE_LIBRARY)

.DEFAULT_GOAL := all
$(PAGE_LIBRARY): $(wildcard $(D3_HIERARCHY) $(D3_LICENCE))
	@mkdir -p $(@D)
	@test -f $(D3_HIERARCHY) -a -f $(D3_LICENCE) || { echo "d3-hierarchy is missing: run .ci/install build" >&2; false; }
	@{ echo 'd3-hierarchy' | cat - $(D3_LICENCE) | sed 's|^|// |'; echo; cat $(D3_HIERARCHY); } >$@
