package cell

import (
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

func TestMain(m *testing.M) {
	SetRowSize(128)
	m.Run()
}

// Each word of each cell gets a mark of its own, so any overlap of two cells,
// or of a cell and a header, shows.
func TestCellsAreZeroedContiguousAndDisjoint(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	widths := []int{1, 1, 2, 3, 8, 9, 16, 17, 200}
	var cells [][]uint64
	for range 300 {
		n := widths[random.IntN(len(widths))]
		column := (*Column[uint64])(newColumn(n, 1+random.IntN(40)))
		for p := range column.Rows() {
			first := column.Find(p)
			cell := unsafe.Slice(first, n)
			if slices.Max(cell) != 0 {
				t.Fatalf("a new cell holds %v", cell)
			}
			cells = append(cells, cell)
			for i := range cell {
				cell[i] = uint64(len(cells))
			}
		}
	}
	for i, cell := range cells {
		if mark := uint64(i + 1); slices.Min(cell) != mark || slices.Max(cell) != mark {
			t.Fatalf("cell %d holds %v", mark, cell)
		}
	}
}

func TestGrowthDoublesAndKeepsOldCells(t *testing.T) {
	var set Set[atomic.Int64]
	var added atomic.Int64
	for _, procs := range []int{1, 2, 3, 5, 9} {
		testkit.SetProcs(t, procs)
		SetRowSize(128) // forget the chunks of earlier rounds
		old := set.Tallest()
		testkit.Parallel(procs, func(int) {
			for set.Tallest().Rows() < procs {
				set.Warm(0)
			}
			own := set.Tallest().Find(rt.ProcID())
			own.Add(1)
			added.Add(1)
		})
		if now := set.Tallest(); now != old && now.Rows() < 2*old.Rows() {
			t.Fatalf("grew from %d rows to %d", old.Rows(), now.Rows())
		}
	}
	var sum int64
	for cell := range set.All() {
		sum += cell.Load()
	}
	testkit.Equal(t, "the sum", sum, added.Load())
}

func TestRacingPsTakeOneColumn(t *testing.T) {
	testkit.SetProcs(t, 8)
	sets := make([]Set[uint64], 20_000)
	var got [8][20_000]*Column[uint64]
	testkit.Parallel(8, func(goroutine int) {
		for i := range sets {
			sets[i].Grow(0)
			got[goroutine][i] = sets[i].Tallest()
		}
	})
	for goroutine := range got {
		for i, column := range got[goroutine] {
			if column != nil && column != sets[i].Tallest() {
				t.Fatal("two goroutines were given different columns")
			}
		}
	}
}

func TestClosedSetTakesNoColumn(t *testing.T) {
	var set Set[uint64]
	set.Lock()
	set.Close()
	set.Unlock()
	set.Grow(0)
	testkit.Equal(t, "rows", set.Tallest().Rows(), 0)
}

// The window is moved by hand, so that neither the clock nor the scheduler decides.
func TestHeatNeedsARate(t *testing.T) {
	const procs, extra = 16, 19
	testkit.SetProcs(t, procs)
	lastProcs.count.Store(0)
	var set Set[uint64]
	for range 1000 * Batch {
		set.Warm(extra)
		if set.heat.opened != 0 && set.heat.writes%Batch == Batch-1 {
			set.heat.opened -= 2000
		}
	}
	testkit.Equal(t, "rows after a batch every two seconds", set.Tallest().Rows(), 0)

	for set.Tallest() == nil {
		set.Warm(extra)
	}
	testkit.Equal(t, "writes that paid for the cells", set.heat.writes, 64*procs*(1+extra))
}

func TestShelfGivesEachColumnOnce(t *testing.T) {
	const goroutines, each = 4, 50_000
	testkit.SetProcs(t, goroutines)
	var s shelf
	s.restock(newChunk(goroutines*each, 1))
	left := len(s.open.free) - goroutines*each
	testkit.Parallel(goroutines, func(int) {
		for range each {
			s.cut(1, 1)
		}
	})
	testkit.Equal(t, "columns left", len(s.open.free), left)
}
