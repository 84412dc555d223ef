//go:build race

package rt

import (
	"runtime"
	"unsafe"
)

// Race says whether the race detector is on.
const Race = true

// HideOrder stops the race detector from inferring an order from the caller's
// atomic operations, locks and channels, until ShowOrder. Calls may nest. An order that the
// product does not promise would hide its users' races.
//
// The detector still checks plain reads and writes. So whatever a hidden order protects
// must be touched only in functions that are marked go:norace.
func HideOrder() { runtime.RaceDisable() }

// ShowOrder undoes HideOrder.
func ShowOrder() { runtime.RaceEnable() }

// Release shows the race detector an order that the product does promise: all that the caller
// has done happens before any later Acquire of the same address. Both do nothing while the
// caller's order is hidden.
func Release[T any](address *T) { runtime.RaceReleaseMerge(unsafe.Pointer(address)) }

// Acquire is the other half of Release.
func Acquire[T any](address *T) { runtime.RaceAcquire(unsafe.Pointer(address)) }

// ReleaseOnly is Release, and replaces the earlier ones of that address.
func ReleaseOnly[T any](address *T) { runtime.RaceRelease(unsafe.Pointer(address)) }
