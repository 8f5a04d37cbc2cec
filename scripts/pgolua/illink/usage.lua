-- The text of `pgolua illink --help`.
return [[
Usage: pgolua illink [OPTION | @RESPONSE_FILE]...

Trims .NET assemblies, given the command line that the SDK gives ILLink.

Inputs and outputs:
   -reference FILE             An assembly; the first with a name wins.
   -d DIR                      A folder in which to look for more.
   -a FILE|NAME [MODE]         A root: all (the default), entrypoint, visible or library.
   -x FILE                     A descriptor, which names more roots.
   --typemap-entry-assembly NAME
                               The assembly in which the runtime starts to read type maps.
   -out DIR                    The folder to write (default: output).
   -b [BOOL]                   Keep symbols.
   --action ACTION [NAME]      link, copy, copyused or skip: for one assembly, or for those not marked trimmable.
   --trim-mode ACTION          The action for assemblies that are marked trimmable.
   --skip-unresolved [BOOL]    With false, a reference that does not resolve is an error.
   --output-assemblylist FILE  List the assemblies that were written.

Trimming:
   --feature NAME BOOL         Set a feature switch.
   --substitutions FILE, --link-attributes FILE
   --ignore-KIND [BOOL], --strip-KIND [BOOL]
                               For embedded descriptors, substitutions or link-attributes.
   --enable-opt OPT [NAME], --disable-opt OPT [NAME]
                               beforefieldinit, overrideremoval, unreachablebodies, unusedinterfaces,
                               unusedtypechecks, ipconstprop or substitutefeatureguards.
   --keep-metadata all|parametername|none
   --keep-dep-attributes, --keep-compilers-resources, --used-attrs-only, --strip-security,
   --disable-operator-discovery, --enable-serialization-discovery

Warnings:
   --nowarn LIST, --warn WAVE, --notrimwarn, --warnaserror[+|-] [LIST], --singlewarn[+|-] [NAME]

pgolua's own:
   --rules FILE                A Lua file of rules, as for `pgolua trim`.
   --native keep|none|PROFILE  Which ReadyToRun code stays (default: none).
   --policy POLICY             Chooses from that profile, as for `pgolua profile`.
   --output-nativelist FILE    List the assemblies that crossgen2 need not compile.
   --jobs N                    Threads to use (default: one for each core).
   --format text|json          json lists what was written; text does so only with --verbose.
   --stats                     Print the time of each step, and the peak memory, to stderr.
]]
