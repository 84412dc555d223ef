//go:build gc && !purego && amd64 && linux && !android && !go1.28

package users

import (
	"runtime"
	"sync/atomic"
	"syscall"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/layout"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

const canBePlain = true

// The assembly reads these through go_asm.h.
//
//lint:file-ignore U1000 staticcheck does not read assembly.
const (
	gM  = layout.GM
	mP  = layout.MP
	pID = layout.PID

	columnRows = cell.RowsOffset
	rowShift   = cell.AssemblyRowShift
	rowBytes   = 1 << rowShift
)

// ProcID returns an argument for Add. Here the assembly finds the P itself.
func ProcID() int { return 0 }

// Add adds n to the caller's cell. If it returns false, the caller must add to the owner's word.
//
// The assembly does not poll for preemption. The caller has that other path, and so is too large to
// inline, and its prologue polls.
func (c *Cells) Add(_ *Column, _ int, n int64) (counted bool) { return add(c, n) }

// add serves both kinds of column. It jumps to addGeneric for one that is not for assembly.
//
//go:noescape
func add(c *Cells, n int64) bool

func addGeneric(c *Cells, n int64) bool { return addLocked(c.Opened(), atomiccounter.ProcID(), n) }

// See membarrier(2). These commands are from Linux 4.14.
const (
	sysMembarrier            = 324
	privateExpedited         = 1 << 3
	registerPrivateExpedited = 1 << 4
)

func membarrier(command uintptr) (ok bool) {
	_, _, errno := syscall.Syscall(sysMembarrier, command, 0, 0)
	return errno == 0
}

// enableBarriers reports whether columns can be plain.
func enableBarriers() bool {
	return atomiccounter.Implementation() == "asm" && membarrier(registerPrivateExpedited) && membarrier(privateExpedited)
}

// choose sets the process's mode.
func choose() {
	rt.HideOrder()
	defer rt.ShowOrder()
	chosen := Locked
	if plainIsFaster() && enableBarriers() {
		chosen = Plain
	}
	mode.CompareAndSwap(uint32(choosing), uint32(chosen))
}

// barrier returns once every thread of the process has passed a memory barrier.
func barrier() {
	if membarrier(privateExpedited) {
		return
	}
	// A seccomp filter has been added since. Stopping the world is a barrier too, and too slow to do
	// often, so columns are locked from now on.
	mode.Store(uint32(Locked))
	runtime.ReadMemStats(new(runtime.MemStats))
}

// plainIsFaster times a plain add, with its call, against a bare locked one. That takes about 50 µs,
// and a wrong answer costs only speed.
func plainIsFaster() bool {
	var cells Cells
	cells.open.Store(newColumn(Plain))
	var word atomic.Int64

	const rounds, adds = 16, 500
	var plainWins int
	for range rounds {
		start := rt.Nanotime()
		for range adds {
			add(&cells, 1)
		}
		middle := rt.Nanotime()
		for range adds {
			word.Add(1)
		}
		if middle-start < rt.Nanotime()-middle {
			plainWins++
		}
	}
	return plainWins > rounds/2
}
