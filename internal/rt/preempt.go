package rt

import "weak"

// RenewPreemption is for a goroutine that has just been pinned for a long time.
//
// The runtime drops a request to preempt a pinned goroutine, and Unpin does not renew
// it. So a loop that is nearly always pinned could delay a world stop for a long time.
// The runtime's releasem does renew a dropped request, and weak.Pointer.Value is the
// cheapest public function that calls releasem. That is undocumented, so a test checks it.
func RenewPreemption() { weakPointer.Value() }

var (
	weakTarget  = onHeap()
	weakPointer = weak.Make(weakTarget)
)

// Go 1.24 cannot make a weak pointer to what the linker has allocated.
//
//go:noinline
func onHeap() *[16]byte { return new([16]byte) }
