// Package striped holds the metrics that a hot path needs beside a counter.
//
// Like atomiccounter.Int64, each starts as one small, shared copy. Once it is
// written often, it gives every processor (P) a cell of its own, so that writers
// do not contend. A read then takes time in proportion to GOMAXPROCS.
//
//   - [Float64] sums fractions.
//   - [Max] and [Min] track extremes.
//   - [InFlight] counts work that has begun and not ended.
//   - [Histogram] records a distribution in buckets that you choose.
//   - [Sketch] records one in buckets of a given relative width.
//   - [Window] is a Sketch of recent observations only.
//   - [Quota] enforces a limit.
//   - [Approx] is a counter that is also cheap to poll.
//   - [Map] counts by key.
//   - [Vec] holds any of these by key.
//
// Two more types apply the same cure to what is not a metric. Their own
// documentation has their promises, and what follows is about the metrics.
//
//   - [Gate] is a count of users that can be closed.
//   - [Shards] holds a value of your own type for each P.
//
// Every method is safe for concurrent use, and no value may be copied. Do not reset
// a value by assigning to it either, since a cleanup or a timer may still use it. A read
// includes every write that happens before it, and any concurrent write whole
// or not at all. Read leaves a value in place; Swap, Drain and Delete take it,
// and a write that they miss stays for the next.
//
// Writes do not order the caller's other memory accesses, and the race detector sees no
// order in them. These calls do synchronise:
//
//   - Those of [InFlight] and [Quota], as each describes.
//   - Adding a key to a [Map] or a [Vec], or deleting one. These act as atomic
//     operations on the container, so a Vec's new metric is whole when Get returns it.
//   - The reads of one [Histogram], [Sketch] or [Window], and its Drains. Each happens
//     before the next. So does the write that starts a Window's timer.
//
// Each metric is an expvar.Var and a json.Marshaler. String always returns valid
// JSON: where a read would panic for misuse, it returns {"error":"the cause"}.
// Float64, Max, Min and the snapshots read that JSON back; the others return an
// error.
package striped
