package bench

import (
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// These are models: our own small versions of methods whose packages cannot be
// installed. They are not those packages' code.

type paddedCell struct {
	atomic.Int64
	_ [56]byte
}

func sumCells(cells []paddedCell) (sum int64) {
	for i := range cells {
		sum += cells[i].Load()
	}
	return sum
}

// mHash hashes the M's address into 64 atomic cells, as chen3feng/atomiccounter
// does. A multiply stands in for that package's call of the runtime's hash,
// which favours the model.
type mHash struct {
	_     paddedCell // the nil check reads the first word
	cells [64]paddedCell
}

//go:linkname getm runtime.getm
func getm() uintptr

func (c *mHash) Add(n int64) { c.cells[uint64(getm())*0x9e3779b97f4a7c15>>58].Add(n) }
func (c *mHash) Read() int64 { return sumCells(c.cells[:]) }

// longAdder is Java's method, as go-adder and garr have it: one word until a
// compare-and-swap fails, then cells chosen at random, Go having no thread
// identity to remember a choice by.
type longAdder struct {
	cells atomic.Pointer[[]paddedCell]
	base  atomic.Int64
}

func (c *longAdder) Add(n int64) {
	for {
		word, cells := &c.base, c.cells.Load()
		if cells != nil {
			word = &(*cells)[rand.Uint32()&uint32(len(*cells)-1)].Int64
		}
		if old := word.Load(); word.CompareAndSwap(old, old+n) {
			return
		}
		if cells == nil {
			cells := make([]paddedCell, 64)
			c.cells.CompareAndSwap(nil, &cells)
		}
	}
}

// pinStore is the write path of the proposed sync.Counter: pin, then an atomic
// store to the P's cell. It leaves out growth, which favours the model.
type pinStore struct{ cells []pinStoreCell }

type pinStoreCell struct {
	atomic.Int64
	_ [128 - unsafe.Sizeof(int64(0))]byte
}

func newPinStore() pinStore { return pinStore{make([]pinStoreCell, runtime.GOMAXPROCS(0))} }

func (c *pinStore) Add(n int64) {
	cell := &c.cells[rt.Pin()]
	cell.Store(cell.Load() + n)
	rt.Unpin()
}
