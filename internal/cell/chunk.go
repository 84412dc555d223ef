package cell

import (
	"unsafe"

	"github.com/atomiccounter/atomiccounter/internal/pad"
	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/internal/wait"
)

const wordSize = 8

// rowSize is the length and alignment of a shared chunk's rows, in bytes.
var rowSize int

// SetRowSize makes later chunks keep their rows size bytes apart. The size
// must be a power of two. It must be called before any value takes cells, and must
// not run beside any other call.
func SetRowSize(size int) {
	rowSize = size
	clear(shelves[:])
}

// A chunk is the allocator's view of a chunk: what is left of it.
type chunk struct {
	free   []uint64 // the headers not yet handed out
	rows   int
	stride int
}

// A shelf holds a chunk with columns to spare.
type shelf struct {
	lock wait.Lock
	open chunk
	_    pad.Line
}

// There are several shelves so that Ps seldom meet, and only a few so that little
// lies unused. Wide columns have shelves of their own: their values can cool, and a
// neighbour that cannot would keep the chunk alive.
var shelves [2][8]shelf

const widestNarrow = 4 // words

// NewColumn returns a zeroed column with at least the given number of rows, for a user that has no Set.
func NewColumn[T any](rows int) *Column[T] { return (*Column[T])(newColumn(wordsIn[T](0), rows)) }

// newColumn returns the header of a zeroed column, at least rows tall and words wide.
func newColumn(words, rows int) unsafe.Pointer {
	if rowSize == 0 {
		panic("atomiccounter: package cell is in use without the root package")
	}
	if words*wordSize > rowSize/2 {
		own := newChunk(words, rows)
		return own.cut(words)
	}
	rack := &shelves[0]
	if words > widestNarrow {
		rack = &shelves[1]
	}
	shelf := &rack[rt.ProcID()%len(rack)]
	column := shelf.cut(words, rows)
	if column == nil {
		fresh := newChunk(words, rows)
		column = fresh.cut(words)
		shelf.restock(fresh)
	}
	return column
}

// cut returns nil if the open chunk is too narrow or too short.
//
//go:norace
func (s *shelf) cut(words, rows int) unsafe.Pointer {
	s.lock.Lock()
	defer s.lock.Unlock()
	if len(s.open.free) < words || s.open.rows < rows {
		return nil
	}
	return s.open.cut(words)
}

//go:norace
func (s *shelf) restock(fresh chunk) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.open = fresh
}

// cut takes the next column, words wide, from c.
//
//go:norace
func (c *chunk) cut(words int) unsafe.Pointer {
	header := unsafe.Pointer(&c.free[0])
	*(*Column[struct{}])(header) = Column[struct{}]{rows: uint32(c.rows), stride: uint32(c.stride)}
	c.free = c.free[words:]
	return header
}

// newChunk returns a chunk with room for words in each row.
func newChunk(words, rows int) chunk {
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
