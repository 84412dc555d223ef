// Package atomiccounter provides [Int64], a counter for hot paths: many
// goroutines add to it often, and someone reads it now and then.
//
// An atomic.Int64 that several cores write makes them take turns with one
// cache line. Once it is added to often, an Int64 gives each of the scheduler's
// processors (Ps) a cell of its own, which it updates without a locked
// instruction, and a read sums the cells. Adds are several times faster, and
// share no cache line. In return, a read takes time in proportion to GOMAXPROCS,
// the counter keeps about 9 bytes per P from then on, and an add does not
// synchronise.
//
// A goroutine that adds in a tight loop can go faster still with a [Local].
//
// # What a read promises
//
// In the terms of the Go memory model (go.dev/ref/mem):
//
//   - A Read or Swap includes every Add that happens before it, and none that
//     it happens before. A concurrent Add is included whole or not at all, and
//     is never lost: if a Swap misses it, it counts toward the new value.
//   - Neither is a snapshot. It may include one concurrent Add and miss an
//     earlier one, so when some are negative it may return a value that the
//     counter never held. When none is negative, and short of a Set, a Swap or
//     a wrap, a Read returns no less than any Read that happens before it.
//   - Add is not a synchronising operation. Seeing its effect says nothing of
//     the adder's other writes, and a load that follows an Add may be performed
//     before it.
//
// So an Int64 counts events. For a sequence number or a flag, use sync/atomic.
// For a reference count, use that or striped.Gate.
//
// # Tiers
//
// On Linux, macOS and Windows, on amd64 and arm64, with a Go release whose
// runtime layout has been verified, a busy counter's Add is one assembly function. Everywhere
// else, and with the build tag purego, it is Go: slower, and otherwise the
// same. [Implementation] tells which.
package atomiccounter
