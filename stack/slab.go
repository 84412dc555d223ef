package stack

import (
	"math/bits"
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/atomiccounter/atomiccounter/internal/pad"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// A slab lives as long as any node in it, so it is small: 512 bytes, of which
// the allocator's header takes 8 on 32-bit targets.
const slabBytes = 512 - 8*(64/bits.UintSize-1)

// slabs hands out fresh nodes, and allocates them a slab at a time for each P.
type slabs[T any] struct {
	byP atomic.Pointer[[]slab[T]] // replaced, with what it holds, when a P is past its end
}

// Only the holder of a P touches its slab, while pinned. The race detector
// cannot see that order, so those accesses are hidden from it.
type slab[T any] struct {
	_     pad.Line
	nodes []node[T]
	left  int // nodes[:left] are unused
	_     pad.Line
}

//go:norace
func (s *slabs[T]) newNode() *node[T] {
	if 2*unsafe.Sizeof(node[T]{}) > slabBytes {
		return new(node[T])
	}
	byP := s.byP.Load()
	p := rt.Pin()
	if byP != nil && p < len(*byP) {
		own := &(*byP)[p]
		if own.left > 0 {
			own.left--
			n := &own.nodes[own.left]
			rt.Unpin()
			return n
		}
	}
	rt.Unpin()
	return s.refill()
}

// refill returns one node of a new slab, and leaves the rest with the P.
//
//go:norace
func (s *slabs[T]) refill() *node[T] {
	nodes := make([]node[T], slabBytes/unsafe.Sizeof(node[T]{}))
	for {
		byP := s.byP.Load()
		p := rt.Pin()
		if byP != nil && p < len(*byP) {
			last := len(nodes) - 1
			own := &(*byP)[p]
			own.nodes = nodes
			own.left = last
			rt.Unpin()
			return &nodes[last]
		}
		rt.Unpin()
		longer := make([]slab[T], max(p+1, runtime.GOMAXPROCS(0)))
		rt.HideOrder()
		s.byP.CompareAndSwap(byP, &longer)
		rt.ShowOrder()
	}
}
