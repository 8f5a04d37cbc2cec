// Parses a trace with TraceEvent, and reads the fields that a profile needs. It resolves nothing and writes nothing.
using System;
using Microsoft.Diagnostics.Tracing;
using Microsoft.Diagnostics.Tracing.EventPipe;
using Microsoft.Diagnostics.Tracing.Parsers.Clr;

long methods = 0, samples = 0, checksum = 0;
using var source = new EventPipeEventSource(args[0]);

void Method(MethodLoadUnloadVerboseTraceData method)
{
    methods++;
    checksum += method.MethodID + method.ModuleID + method.MethodToken + method.MethodSize;
}

source.Clr.MethodLoadVerbose += Method;
new ClrRundownTraceEventParser(source).MethodDCStopVerbose += Method;
source.Clr.MethodR2RGetEntryPoint += entry => checksum += entry.MethodID;
source.Clr.MethodMethodDetails += details => checksum += details.TypeID;
source.Clr.TypeBulkType += types => checksum += types.Count;
source.Clr.LoaderModuleLoad += module => checksum += module.ModuleILPath.Length;
new SampleProfilerTraceEventParser(source).ThreadSample += sample => samples += (int)sample.Type > 0 ? 1 : 0;
source.Process();
Console.WriteLine($"{methods} method events, {samples} samples, checksum {checksum:X}");
