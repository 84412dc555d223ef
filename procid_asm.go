//go:build gc && !purego && (amd64 || arm64) && (linux || darwin || windows) && !android && !ios && !go1.28

package atomiccounter

import (
	"runtime/debug"

	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/layout"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// The assembly reads these through go_asm.h.
//
//lint:file-ignore U1000 staticcheck does not read assembly.
const (
	gStackguard0 = layout.GStackguard0
	gM           = layout.GM
	mCurg        = layout.MCurg
	mP           = layout.MP
	pID          = layout.PID
	pM           = layout.PM

	columnRows = cell.RowsOffset
	rowShift   = cell.AssemblyRowShift
	rowBytes   = 1 << rowShift
)

// useAsm says that the assembly may follow g to its P. It is written only
// while the package initialises.
var useAsm bool

// mayCacheTop is what turns the assembly's add on: with no cached column, it
// never touches the M.
func mayCacheTop() bool { return useAsm }

// chooseTier is the start-up check. Tests verify the offsets for each stock
// toolchain; this catches a patched one.
func chooseTier(rowSize int) {
	useAsm = rowSize == rowBytes && layoutHolds()
	useAsm = useAsm && idsAgree() // procID reads useAsm
}

// layoutHolds runs unpinned, because a fault while pinned is fatal.
func layoutHolds() bool {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { _ = recover() }()
	return linksAgree()
}

func idsAgree() bool {
	defer rt.Unpin()
	p := rt.Pin()
	return p == procID()
}

// add adds n to the caller's cell in c.top. It jumps to addGeneric if there is
// no such cell, or if the scheduler wants the goroutine to stop.
func add(c *Int64, n int64)

var _ = addGeneric // a use that linters can see

// procID returns g.m.p.id, or jumps to procIDGeneric if useAsm is false.
func procID() int

func procIDGeneric() int { return rt.ProcID() }

// linksAgree reports whether g.m.curg == g and g.m.p.m == g.m. It may fault.
func linksAgree() bool
