package atomiccounter

import (
	"math/bits"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/atomiccounter/atomiccounter/internal/cell"
)

// minLineSize is the floor under whatever is detected. The constant covers
// wasm, where the pad is empty, and 32-bit targets on today's 64-bit cores.
const minLineSize = max(64, int(unsafe.Sizeof(cpu.CacheLinePad{})))

var lineSize int // written only while the package initialises

func init() { layOutRows(detectLineSize()) }

// layOutRows sizes the rows for a detected line size, which is 0 if unknown,
// and chooses the tier that can address them.
func layOutRows(detected int) {
	size := max(detected, minLineSize)
	lineSize = 1 << bits.Len(uint(size-1)) // rounded up to a power of two
	cell.SetRowSize(lineSize * linesPerRow)
	chooseTier(lineSize * linesPerRow)
}

// CacheLineSize returns the size in bytes that this package takes a cache line
// to be: what the CPU reports, but no less than the usual size for the
// architecture. Cells of different Ps never share a line of that size.
func CacheLineSize() int { return lineSize }
