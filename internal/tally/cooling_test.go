package tally

import (
	"math"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

func TestMain(m *testing.M) {
	cell.SetRowSize(128)
	m.Run()
}

// A subject is a value that can cool. Each write observes 2.
type subject struct {
	write      func()
	read       func(Access) (count uint64, sum float64)
	heat, cool func()
	hasCells   func() bool
	isHot      func() bool // its cells are on offer to writers
}

func subjectOf[T any, P cell.Latched[T]](cells *cell.Set[T], extra int, value cell.Folder[T], write func(), read func(Access) (uint64, float64)) subject {
	return subject{
		write: write,
		read:  read,
		heat:  func() { cells.Grow(extra) },
		cool:  func() { cell.Cool[T, P](cells, value) },
		isHot: func() bool { return cells.Tallest() != nil },
		hasCells: func() bool {
			for range cells.All() {
				return true
			}
			return false
		},
	}
}

var subjects = map[string]func() subject{
	"Sum": func() subject {
		s := new(Sum)
		return subjectOf(&s.cells, 0, s, func() { s.Add(2) }, func(how Access) (uint64, float64) {
			sum := s.Read()
			if how == Take {
				sum = s.Swap(0)
			}
			return uint64(sum / 2), sum
		})
	},
	"Histogram": func() subject {
		h := new(Histogram)
		h.Init(buckets.NewLocator([]float64{1, 3}))
		return subjectOf(&h.cells, 3, h, func() { h.Observe(2, 2, 1) }, func(how Access) (uint64, float64) {
			content := h.Collect(how)
			return content.Buckets[1], content.Sum
		})
	},
	"Native": func() subject {
		n := new(Native)
		n.Init(0, 3, 0, nil)
		var content NativeContent
		var taken uint64
		return subjectOf(&n.sketch.cells, n.sketch.extraWords(), &n.sketch, func() { n.Observe(2, 2, 1) }, func(how Access) (uint64, float64) {
			n.Coarsen(buckets.Grain{Steps: 1})
			n.Read(&content)
			if content.Classic[1] != content.Count {
				return content.Count, math.NaN()
			}
			count, sum := content.Count-taken, content.Sum-2*float64(taken)
			if how == Take { // Reset returns nothing, so this stands in for it
				taken = content.Count
			}
			return count, sum
		})
	},
	"Sketch": func() subject {
		s := new(Sketch)
		s.Init(0)
		return subjectOf(&s.cells, s.layout().words(), s, func() { s.Observe(2, 2, 1, 0) }, func(how Access) (uint64, float64) {
			content := s.Collect(how)
			if content.Check() != nil {
				return content.Count, math.NaN()
			}
			return content.Count, content.Sum
		})
	},
}

// Values turn hot and cool some thousands of times, beside writes, reads and drains. Now and
// then one turns hot again before its cooling has ended, or GOMAXPROCS rises.
func TestNothingIsLostInCooling(t *testing.T) {
	needsCooling(t)
	const values = 40
	rounds := 60
	if rt.Race { // each round takes ten times as long
		rounds = 20
	}
	for name, create := range subjects {
		t.Run(name, func(t *testing.T) {
			testkit.SetProcs(t, 2)
			all := make([]subject, values)
			for i := range all {
				all[i] = create()
			}
			var current atomic.Int32
			var written, taken atomic.Uint64
			check := func(s subject, how Access) {
				count, sum := s.read(how)
				if sum != 2*float64(count) {
					t.Errorf("a reading has count %d and sum %v", count, sum)
				}
				if how == Take {
					taken.Add(count)
				}
			}
			stopWriting := testkit.InBackground(func() {
				const batch = 20
				for range batch {
					all[current.Load()].write()
				}
				written.Add(batch)
			})

			for round := range rounds {
				if round == rounds*3/4 {
					runtime.GOMAXPROCS(3)
				}
				for i, s := range all {
					s.heat()
					current.Store(int32(i))
					for before, spins := written.Load(), 0; written.Load() < before+40 && spins < 10_000; spins++ {
					}
					s.write()
					written.Add(1)
					s.cool()
					check(s, Access(i%3 == 0))
					if i%8 == 0 {
						s.heat()
						s.cool()
					}
				}
				runtime.GC()
				check(all[values-1], Leave)
			}
			stopWriting()

			for _, s := range all {
				check(s, Take)
			}
			testkit.Equal(t, "writes taken", taken.Load(), written.Load())
		})
	}
}

func needsCooling(t *testing.T) {
	if !rt.Admitted {
		t.Skip("values do not cool on this Go release")
	}
}

func TestNothingCoolsOnAnUnadmittedRelease(t *testing.T) {
	if rt.Admitted {
		t.Skip("values cool on this Go release")
	}
	for name, create := range subjects {
		s := create()
		s.heat()
		s.write()
		s.cool()
		for range 3 {
			runtime.GC()
		}
		testkit.Equal(t, name+" offers its cells", s.isHot(), true)
		count, _ := s.read(Take)
		testkit.Equal(t, name+"'s count", count, 1)
	}
}

func (s subject) awaitCold(t *testing.T) {
	testkit.Eventually(t, "the cells have gone", func() bool {
		runtime.GC()
		return !s.hasCells()
	})
}

func TestCoolingChangesNoReading(t *testing.T) {
	needsCooling(t)
	for _, create := range subjects {
		s := create()
		for range 3 {
			s.heat()
			testkit.Equal(t, "it is hot", s.isHot(), true)
			s.write()
			s.write()
			s.read(Take)
			for range 5 {
				s.write()
			}
			s.cool()
			s.write()
			s.awaitCold(t)
			count, sum := s.read(Take)
			testkit.Equal(t, "the count", count, 6)
			testkit.Equal(t, "the sum", sum, 12)
		}
	}
}

func TestCoolingKeepsTheExtremes(t *testing.T) {
	needsCooling(t)
	var s Sketch
	s.cells.Grow(s.layout().words())
	for _, v := range []float64{1.5, 1.25, 1.75} { // the first claims a slot, and the rest stay in it
		s.Observe(v, v, 1, 0)
	}
	cell.Cool(&s.cells, &s)
	subjectOf(&s.cells, 0, &s, nil, nil).awaitCold(t)
	content := s.Collect(Leave)
	testkit.Equal(t, "the extremes", [2]float64{content.Min, content.Max}, [2]float64{1.25, 1.75})
}

// The cleanup of the first cooling must leave alone the cells that are in use again.
func TestValueThatTurnsHotAgainKeepsItsCells(t *testing.T) {
	needsCooling(t)
	var s Sketch
	s.cells.Grow(s.extraWords())
	cell.Cool(&s.cells, &s)
	writes := 0
	for ; s.cells.Tallest() == nil; writes++ {
		s.ObserveN(1, 1)
	}
	for range 5 {
		for range 10 { // these go to a cell, whose count a fold would double
			s.ObserveN(1, 1)
			writes++
		}
		runtime.GC()
		runtime.Gosched()
	}
	testkit.Equal(t, "it has cells", s.cells.Tallest() != nil, true)
	testkit.Equal(t, "the count", s.Collect(Leave).Count, uint64(writes))
}

// A writer can load the column, and then be set aside until after the cooling.
func TestLateWriterFindsItsCellMarked(t *testing.T) {
	needsCooling(t)
	var s Sum
	s.cells.Grow(0)
	column := s.cells.Tallest()
	cell.Cool(&s.cells, &s)
	s.Add(1)
	subjectOf(&s.cells, 0, &s, nil, nil).awaitCold(t)
	for p := range column.Rows() {
		testkit.Equal(t, "the cell is marked", column.Find(p).Marked(), true)
	}
}

// No table that is copied under the lock is large, and the chain of large ones loses nothing.
func TestManyBucketsAreNeverCopiedUnderTheLock(t *testing.T) {
	const keys = 40_000
	var s Sketch
	s.Init(buckets.FinestScale)
	for round := uint64(1); round <= 3; round++ {
		for index := range keys {
			v := buckets.Bound(index, buckets.FinestScale)
			s.observeInBase(v, v, 1, 0)
		}
		testkit.Equal(t, "a full table was kept, and not copied", s.counts.Load().older != nil, true)
		total := s.Total(Total[buckets.Sketch]{}, false)
		testkit.Equal(t, "the read detached the tables", s.counts.Load(), nil)
		testkit.Equal(t, "buckets", len(total.Content.Positive), keys)
		testkit.Equal(t, "the last count", total.Content.Positive[keys-1].Count, round)
		testkit.NoAllocs(t, "an idle Total", func() { s.Total(total, false) })
	}
	testkit.Equal(t, "Take", s.Collect(Take).Count, 3*keys)
	testkit.Equal(t, "what is left", s.Collect(Leave).Count, 0)
}
