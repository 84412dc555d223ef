//go:build !linux

package wait

import "runtime"

// yield gives up the P, since package syscall has no way to yield a thread here.
func yield() { runtime.Gosched() }

const yieldKeepsP = false
