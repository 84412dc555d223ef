package cell

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/atomiccounter/atomiccounter/internal/testkit"
)

// Each word of each cell gets a mark of its own, so any overlap of two cells,
// or of a cell and a header, shows.
func TestCellsAreZeroedContiguousAndDisjoint(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	widths := []int{1, 1, 2, 3, 8, 9, 16, 17, 200}
	var cells [][]uint64
	for range 300 {
		var set Set[uint64]
		n := widths[random.IntN(len(widths))]
		set.Reach(0, n)
		set.Reach(random.IntN(40), n)
		for first := range set.All() {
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
	var set Set[uint64]
	for p := range 1000 {
		old := set.Tallest()
		column := set.Reach(p, 1)
		if old != nil && column != old && column.rows < 2*old.rows {
			t.Fatalf("grew from %d rows to %d", old.rows, column.rows)
		}
		*column.Cell(p)++
	}
	var sum uint64
	for cell := range set.All() {
		sum += *cell
	}
	testkit.Equal(t, "the sum", sum, 1000)
}

func TestRacingPsTakeOneColumn(t *testing.T) {
	testkit.SetProcs(t, 8)
	sets := make([]Set[uint64], 20_000)
	var got [8][20_000]*Column[uint64]
	testkit.Parallel(8, func(goroutine int) {
		for i := range sets {
			got[goroutine][i] = sets[i].Reach(0, 1)
		}
	})
	for goroutine := range got {
		if got[goroutine] != got[0] {
			t.Fatal("two goroutines were given different columns")
		}
	}
}
