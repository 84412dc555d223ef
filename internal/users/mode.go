package users

import (
	"sync/atomic"

	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// A Mode is a kind of column. The process has one mode, which decides the kind that it opens.
type Mode uint8

// The assembly knows these too.
const (
	unchosen Mode = iota
	choosing
	Locked
	Plain
)

var mode atomic.Uint32

// CurrentMode returns the process's mode.
func CurrentMode() Mode {
	if !canBePlain {
		return Locked
	}
	return Mode(mode.Load())
}

// chooseMode reports whether the mode has been chosen. The first call starts that on a goroutine of
// its own, since the kernel takes milliseconds to register a process for barriers.
func chooseMode() (isChosen bool) {
	if m := CurrentMode(); m == Locked || m == Plain {
		return true
	}
	isFirst := mode.CompareAndSwap(uint32(unchosen), uint32(choosing))
	if isFirst {
		rt.WithOrderShown(func() { go choose() }) // it reads what the packages' initialisers wrote
	}
	return false
}

// SetMode lets tests and benchmarks cover both modes on any CPU. It returns false if this build
// or kernel cannot have the given one.
func SetMode(m Mode) bool {
	if m == Plain && !enableBarriers() {
		return false
	}
	mode.Store(uint32(m))
	return true
}
