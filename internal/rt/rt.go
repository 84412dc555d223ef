// Package rt holds every function that the module takes from the runtime by
// linkname. The runtime marks each as one that it will not remove or change
// (go.dev/issue/67401), so users pass no linker flags.
package rt

import "unsafe"

// Pin keeps the calling goroutine on its P until Unpin, and returns the P's
// id. In between, the caller must not block, allocate, fault or run user code.
//
//go:linkname Pin runtime.procPin
func Pin() int

// Unpin undoes Pin.
//
//go:linkname Unpin runtime.procUnpin
func Unpin()

// ProcID returns the id of the P that the caller was on a moment ago.
func ProcID() int {
	p := Pin()
	Unpin()
	return p
}

// Nanotime returns a monotonic time in nanoseconds. Unlike time.Now, it
// advances inside a testing/synctest bubble too.
//
//go:linkname Nanotime runtime.nanotime
func Nanotime() int64

// Relax tells the CPU n times that the caller is spinning. How long that takes
// differs a hundredfold between CPUs.
//
//go:linkname Relax runtime.procyield
func Relax(n uint32)

// Hash hashes key as a Go map would, and panics if it is not comparable.
func Hash(key any, seed uintptr) uintptr { return hashInterface(unsafe.Pointer(&key), seed) }

//go:linkname hashInterface runtime.nilinterhash
//go:noescape
func hashInterface(key unsafe.Pointer, seed uintptr) uintptr

// CanSpin reports whether waiting for another goroutine by spinning could pay:
// there are several CPUs, another P is running, and this P has nothing else to
// run.
func CanSpin() bool { return canSpin(0) }

//go:linkname canSpin sync.runtime_canSpin
func canSpin(spins int) bool

// YieldToWoken lets the goroutine that the caller has just woken run next, in
// the rest of the caller's time slice. The caller stays in its P's own queue,
// where runtime.Gosched would put it behind every runnable goroutine.
//
//go:linkname YieldToWoken runtime.goyield
func YieldToWoken()

// WithOrderShown calls f, for a caller that has called HideOrder once, as if it had not.
func WithOrderShown(f func()) {
	ShowOrder()
	f()
	HideOrder()
}
