package cell

import (
	"runtime"
	"sync"
	"unsafe"

	"github.com/atomiccounter/atomiccounter/internal/pad"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

const wordSize = 8

// rowSize is the length and alignment of a shared chunk's rows, in bytes.
var rowSize = 128

// SetRowSize makes later chunks keep their rows size bytes apart. The size
// must be a power of two. It must not run beside any other call.
func SetRowSize(size int) {
	rowSize = size
	for i := range shelves {
		shelves[i].open = chunk{}
	}
}

// A chunk is the allocator's view of a chunk: what is left of it.
type chunk struct {
	free   []uint64 // the headers not yet handed out
	rows   int
	stride int
}

// Each shelf holds a chunk with columns to spare. There are several so that Ps
// seldom wait for each other, and only a few so that little lies unused.
var shelves [8]struct {
	mu   sync.Mutex
	open chunk
	_    pad.Line
}

// newColumn returns a zeroed column at least minRows tall, with n Ts in a cell.
func newColumn[T any](n, minRows int) *Column[T] {
	var value T
	words := (n*int(unsafe.Sizeof(value)) + wordSize - 1) / wordSize
	if words*wordSize > rowSize/2 {
		own := newChunk(words, minRows)
		return cut[T](&own, words)
	}

	shelf := &shelves[rt.ProcID()%len(shelves)]
	shelf.mu.Lock()
	defer shelf.mu.Unlock()
	if len(shelf.open.free) < words || shelf.open.rows < minRows {
		shelf.open = newChunk(words, minRows)
	}
	return cut[T](&shelf.open, words)
}

// cut takes the next column, words wide, from c.
func cut[T any](c *chunk, words int) *Column[T] {
	column := (*Column[T])(unsafe.Pointer(&c.free[0]))
	*column = Column[T]{rows: uint32(c.rows), stride: uint32(c.stride)}
	c.free = c.free[words:]
	return column
}

// newChunk returns a chunk with room for words in each row, and a row for
// every P.
func newChunk(words, minRows int) chunk {
	rows := max(minRows, runtime.GOMAXPROCS(0))
	stride := (words*wordSize + rowSize - 1) &^ (rowSize - 1)
	memory := alignedWords((rows + 1) * stride / wordSize)
	return chunk{free: memory[:stride/wordSize], rows: rows, stride: stride}
}

// alignedWords returns n words that start on a multiple of rowSize. Most of
// the heap's size classes give that for nothing, so slack is the second try.
func alignedWords(n int) []uint64 {
	memory := make([]uint64, n)
	if wordsToBoundary(memory) != 0 {
		memory = make([]uint64, n+rowSize/wordSize)
	}
	return memory[wordsToBoundary(memory):][:n]
}

func wordsToBoundary(memory []uint64) int {
	return int(-uintptr(unsafe.Pointer(&memory[0]))&uintptr(rowSize-1)) / wordSize
}
