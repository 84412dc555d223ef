package atomiccounter_test

import (
	"math"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/internal/rt"
)

var addedBeforeMain = func() *atomiccounter.Int64 {
	c := new(atomiccounter.Int64)
	c.Add(40)
	return c
}()

func init() { addedBeforeMain.Add(2) }

func TestAddsDuringInitialisationCount(t *testing.T) {
	testkit.Equal(t, "Read", addedBeforeMain.Read(), 42)
}

// heat turns c hot, and leaves its value as it is.
func heat(c *atomiccounter.Int64) (adds int) { return testkit.Heat(c, func() { c.Add(0) }) }

func TestMatchesAnInt64(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := []int64{0, 1, -1, 1 << 32, math.MaxInt64, math.MinInt64}
	var c atomiccounter.Int64
	var want int64
	step := func() {
		n := values[random.IntN(len(values))] + random.Int64N(3)
		switch random.IntN(8) {
		case 0:
			c.Set(n)
			want = n
		case 1:
			testkit.Equal(t, "Swap", c.Swap(n), want)
			want = n
		case 2:
			c.Inc()
			want++
		case 3:
			c.Dec()
			want--
		default:
			c.Add(n)
			want += n
		}
		if got := c.Read(); got != want {
			t.Fatalf("Read = %d, want %d", got, want)
		}
	}
	testkit.Heat(&c, step)
	for range 10_000 {
		step()
	}
}

// Each goroutine's Swap races to give the counter its state, beside the others' adds.
func TestZeroValueFirstUsedByManyAtOnce(t *testing.T) {
	testkit.SetProcs(t, 8)
	counters := make([]atomiccounter.Int64, 20_000)
	taken := make([]atomic.Int64, len(counters))
	testkit.Parallel(8, func(int) {
		for i := range counters {
			counters[i].Inc()
			taken[i].Add(counters[i].Swap(0))
		}
	})
	for i := range counters {
		if got := taken[i].Load() + counters[i].Read(); got != 8 {
			t.Fatalf("counter %d = %d, want 8", i, got)
		}
	}
}

// A counter goes from 1 to 0 by its first Swap, and back to 1. Its own count is then 2, which a
// Read returns if it finds no state and loads the count afterwards.
func TestReadDoesNotStraddleTheFirstSwap(t *testing.T) {
	testkit.SetProcs(t, 2)
	var current atomic.Pointer[atomiccounter.Int64]
	current.Store(new(atomiccounter.Int64))
	defer testkit.InBackground(func() {
		c := new(atomiccounter.Int64)
		c.Inc()
		current.Store(c)
		c.Swap(0)
		c.Inc()
	})()
	var seen [2]bool
	read := func() bool {
		got := current.Load().Read()
		if got != 0 && got != 1 {
			t.Fatalf("Read = %d, want 0 or 1", got)
		}
		seen[got] = true
		return seen[0] && seen[1]
	}
	testkit.For(t, 100*time.Millisecond, func() { read() })
	for !read() { // until a Read has fallen between a Swap and the next add
		continue
	}
}

func TestColdCounterAllocatesNothing(t *testing.T) {
	if size := unsafe.Sizeof(atomiccounter.Int64{}); size > 32 {
		t.Errorf("an Int64 takes %d bytes", size)
	}
	counters := make([]atomiccounter.Int64, 200)
	next := 0
	testkit.NoAllocs(t, "a counter's first 2,000 adds and reads", func() {
		c := &counters[next]
		next++
		for range 2000 {
			c.Inc()
			c.Read()
		}
	})
	testkit.Equal(t, "Read", counters[0].Read(), 2000)
}

// lostAdds is the stress test: it returns how far short of 8,000,000 the total
// falls after that many calls of inc.
func lostAdds(t *testing.T, inc func(), total func() int64) int64 {
	testkit.Churn(t, 8, 1_000_000, func(int, int) { inc() })
	return 8_000_000 - total()
}

func TestNoAddIsLost(t *testing.T) {
	var c atomiccounter.Int64
	testkit.Equal(t, "lost adds", lostAdds(t, c.Inc, c.Read), 0)
	testkit.CheckHot(t, &c)
}

// Each world stop interrupts the adders at whatever instruction they are on,
// and hands their Ps to others.
func TestNoAddIsLostToPreemption(t *testing.T) {
	testkit.SetProcs(t, 2)
	var c atomiccounter.Int64
	heat(&c)
	var want atomic.Int64
	t.Cleanup(func() { testkit.Equal(t, "Read", c.Read(), want.Load()) })
	for range 4 {
		defer testkit.InBackground(func() {
			for range 20_000 {
				c.Inc()
			}
			want.Add(20_000)
			runtime.Gosched()
		})()
	}
	var stats runtime.MemStats
	testkit.For(t, 300*time.Millisecond, func() {
		runtime.ReadMemStats(&stats)
		runtime.Gosched()
	})
}

// The negative control. This add can be preempted between finding its cell and
// writing it, which the real one cannot; the yield only widens the window.
func TestStressCatchesAPreemptibleAdd(t *testing.T) {
	var cells [64]int64
	lost := lostAdds(t, func() { preemptibleInc(&cells) }, func() (sum int64) {
		for _, cell := range cells {
			sum += cell
		}
		return sum
	})
	if lost == 0 {
		t.Error("the stress test passed an add that is unsafe")
	}
}

//go:norace
func preemptibleInc(cells *[64]int64) {
	cell := &cells[atomiccounter.ProcID()]
	old := *cell
	if old%4096 == 0 {
		runtime.Gosched()
	}
	*cell = old + 1
}

func TestSwapTakesEachAddOnce(t *testing.T) {
	var c atomiccounter.Int64
	var taken atomic.Int64
	drain := func() {
		for range 20 {
			n := c.Swap(0)
			if n < 0 {
				t.Errorf("Swap = %d after only increments", n)
			}
			taken.Add(n)
		}
		runtime.Gosched()
	}
	stopFirst, stopSecond := testkit.InBackground(drain), testkit.InBackground(drain)
	lost := lostAdds(t, c.Inc, func() int64 {
		stopFirst()
		stopSecond()
		return taken.Load() + c.Read()
	})
	testkit.Equal(t, "lost adds", lost, 0)
	testkit.CheckHot(t, &c)
}

// risingReads returns a function that reads c, and fails the test if c has fallen.
func risingReads(t *testing.T, c *atomiccounter.Int64) (read func()) {
	var last int64
	return func() {
		now := c.Read()
		if now < last {
			t.Errorf("Read fell from %d to %d", last, now)
		}
		last = now
	}
}

func TestReadingsNeverFall(t *testing.T) {
	var c atomiccounter.Int64
	read := risingReads(t, &c)
	defer testkit.InBackground(func() {
		read()
		runtime.Gosched()
	})()
	testkit.Churn(t, 8, 300_000, func(int, int) { c.Inc() })
	testkit.CheckHot(t, &c)
}

// The counter only ever holds 0 or 1. A Read that pairs the base from before a
// Swap with a cell from after it sees more.
func TestReadDoesNotStraddleASwap(t *testing.T) {
	testkit.SetProcs(t, 64) // a tall column makes a Read long
	var c atomiccounter.Int64
	heat(&c)
	defer testkit.InBackground(func() {
		c.Inc()
		c.Swap(0)
	})()
	testkit.For(t, 200*time.Millisecond, func() {
		if got := c.Read(); got != 0 && got != 1 {
			t.Errorf("Read = %d, want 0 or 1", got)
		}
	})
}

// With one P, nothing else runs unless the adder can be preempted.
func TestLoopingAdderLetsOthersRun(t *testing.T) {
	testkit.SetProcs(t, 1)
	var c atomiccounter.Int64
	heat(&c)
	defer testkit.InBackground(func() {
		for range 1000 {
			c.Inc()
		}
	})()
	for range 3 {
		before := c.Read()
		testkit.Eventually(t, "a timer fires after more adds", func() bool { return c.Read() > before })
		runtime.GC()
	}
}

// A total that crosses multiples of 2^32 on every add shows any torn word.
func TestMisalignedCounterNeverReadsTorn(t *testing.T) {
	const step = 1<<32 - 1
	var s struct {
		_ bool
		c atomiccounter.Int64
	}
	heat(&s.c)
	defer testkit.InBackground(func() { s.c.Add(step) })()
	testkit.For(t, 100*time.Millisecond, func() {
		if got := s.c.Read(); got%step != 0 {
			t.Errorf("Read = %#x, which is no multiple of %#x", got, int64(step))
		}
	})
}

// copyOf copies c behind the backs of vet and the race detector.
//
//go:norace
//go:noinline
func copyOf(c *atomiccounter.Int64) *atomiccounter.Int64 {
	type words struct {
		plain    [2]uint64
		pointers [2]unsafe.Pointer
	}
	copied := new(atomiccounter.Int64)
	from, to := (*words)(unsafe.Pointer(c)), (*words)(unsafe.Pointer(copied))
	*to = *from
	return copied
}

// Each counter turns hot in the middle of a race between adders and a Swap.
func TestNoAddIsLostInTurningHot(t *testing.T) {
	testkit.SetProcs(t, 4)
	addsToHeat := heat(new(atomiccounter.Int64))
	counters := make([]atomiccounter.Int64, 1+500_000/addsToHeat)
	var current, added, taken atomic.Int64
	stop := testkit.InBackground(func() { taken.Add(counters[current.Load()].Swap(0)) })
	testkit.Parallel(2, func(int) {
		for i := range counters {
			current.Store(int64(i))
			adds := testkit.Heat(&counters[i], counters[i].Inc)
			counters[i].Inc() // this one finds a cell
			added.Add(int64(adds + 1))
		}
	})
	stop()
	for i := range counters {
		taken.Add(counters[i].Read())
	}
	testkit.Equal(t, "the total", taken.Load(), added.Load())
}

func TestCopyOfMakeInt64IsTheSameCounter(t *testing.T) {
	c := atomiccounter.MakeInt64()
	early := copyOf(&c)
	for range 200 { // more than a batch
		c.Add(2)
		early.Add(-1)
	}
	testkit.Equal(t, "the cold original", c.Read(), 200)
	testkit.Equal(t, "the cold copy", early.Swap(0), 200)
	heat(&c)
	testkit.Churn(t, 4, 10_000, func(int, int) {
		c.Inc()
		early.Inc()
	})
	testkit.CheckHot(t, early)
	testkit.Equal(t, "the original", c.Read(), 80_000)
	testkit.Equal(t, "the copy", early.Swap(5), 80_000)
	testkit.Equal(t, "the original after the copy's Swap", c.Read(), 5)
}

// A value receiver makes a fresh copy for each add.
func TestFreshCopiesOfMakeInt64UseTheCells(t *testing.T) {
	original := atomiccounter.MakeInt64()
	incCopy := func() { copyOf(&original).Inc() }
	adds := testkit.Heat(&original, incCopy)
	before := atomiccounter.BaseOf(&original)
	for range 1000 {
		incCopy()
	}
	testkit.Equal(t, "adds that went to the base", atomiccounter.BaseOf(&original)-before, 0)
	testkit.Equal(t, "Read", original.Read(), int64(adds+1000))
}

func TestRacingCopiesStayInTheirCells(t *testing.T) {
	if rt.Race {
		t.Skip("the test races on purpose")
	}
	testkit.SetProcs(t, 2) // so that the columns must grow under Churn
	var counters [64]*atomiccounter.Int64
	for i := range counters {
		c := atomiccounter.MakeInt64()
		counters[i] = &c
		heat(&c)
	}
	testkit.Churn(t, 8, 1000, func(int, int) {
		for i, c := range counters {
			copyOf(c).Add(int64(i))
		}
	})
	for i, c := range counters {
		testkit.Equal(t, "Read", c.Read(), 8000*int64(i))
	}
}

func TestNilCounterPanics(t *testing.T) {
	var c *atomiccounter.Int64
	for _, method := range []func(){
		func() { c.Add(1) }, func() { c.Inc() }, func() { c.Dec() },
		func() { c.Read() }, func() { c.Set(1) }, func() { c.Swap(1) },
	} {
		testkit.Panics(t, "nil pointer dereference", method)
	}
	runtime.GC() // fatal if a panic left the goroutine pinned
}

func TestNoAllocations(t *testing.T) {
	var c atomiccounter.Int64
	testkit.NoAllocs(t, "Read of the zero value", func() { c.Read() })
	use := func() {
		c.Add(1)
		c.Swap(c.Read())
	}
	testkit.NoAllocs(t, "Add, Read and Swap, cold", use)
	heat(&c)
	testkit.NoAllocs(t, "Add, Read and Swap, hot", use)
}

func TestDroppedCountersAreFreed(t *testing.T) {
	testkit.SkipUnderRace(t)
	testkit.SetProcs(t, 32) // tall columns are a large enough share of the memory to show
	testkit.Freed(t, func() any {
		counters := make([]atomiccounter.Int64, 30_000)
		for i := range counters {
			counters[i].Inc()
		}
		for i := range 1000 {
			heat(&counters[i])
		}
		return counters
	})
}
