package rt

import "weak"

// RenewPreemption is for a goroutine that has just been pinned for a long time.
//
// A request to preempt is dropped if it meets a pinned goroutine, and Unpin does not
// renew it. So a loop that is nearly always pinned could hold up a world stop for
// many tries. The runtime's own way out of such a section does renew it, and
// following a weak pointer is the cheapest public call that takes that way.
func RenewPreemption() { weakPointer.Value() }

var (
	weakTarget  = onHeap()
	weakPointer = weak.Make(weakTarget)
)

// Go 1.24 cannot make a weak pointer to what the linker has allocated.
//
//go:noinline
func onHeap() *[16]byte { return new([16]byte) }
