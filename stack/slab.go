package stack

import (
	"runtime"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// A slab lives as long as any node in it, so it is small.
const slabBytes = 512

// slabs hands out fresh nodes, and allocates them a slab at a time for each P.
type slabs[T any] struct {
	byP atomic.Pointer[[]slab[T]] // replaced, with what it holds, when a P is past its end
}

// Only the holder of a P touches its slab, while pinned. The race detector
// cannot see that order, so those accesses are hidden from it.
type slab[T any] struct {
	_      cpu.CacheLinePad
	unused []node[T]
	_      cpu.CacheLinePad
}

//go:norace
func (s *slabs[T]) newNode() *node[T] {
	if 2*unsafe.Sizeof(node[T]{}) > slabBytes {
		return new(node[T])
	}
	if byP, p := s.byP.Load(), rt.Pin(); byP != nil && p < len(*byP) {
		if own := &(*byP)[p]; len(own.unused) > 0 {
			n := &own.unused[0]
			own.unused = own.unused[1:]
			rt.Unpin()
			return n
		}
	}
	rt.Unpin()
	return s.refill()
}

// refill returns the first node of a new slab, and leaves the rest with the P.
//
//go:norace
func (s *slabs[T]) refill() *node[T] {
	nodes := make([]node[T], slabBytes/unsafe.Sizeof(node[T]{}))
	for {
		byP, p := s.byP.Load(), rt.Pin()
		if byP != nil && p < len(*byP) {
			(*byP)[p].unused = nodes[1:]
			rt.Unpin()
			return &nodes[0]
		}
		rt.Unpin()
		longer := make([]slab[T], max(p+1, runtime.GOMAXPROCS(0)))
		s.byP.CompareAndSwap(byP, &longer)
	}
}
