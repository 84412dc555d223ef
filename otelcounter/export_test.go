package otelcounter

var ReportedUnknown = &reportedUnknown
