package export

import (
	"fmt"
	"math"
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/striped"
)

func decimal(key int) []string { return []string{strconv.Itoa(key)} }

// An exporter is a feed of counts, and a ledger.
type exporter struct {
	feed   Feed[int64, []string]
	ledger *Ledger[int64, []string]
}

func exporterOf[F any](source Source[int, F], kind Kind[F, int64], options Options, values func(int) []string) exporter {
	labeller := &Values[int]{width: 1, of: values}
	return exporter{NewFeed(source, kind, labeller), NewLedger[[]string](kind, options)}
}

func exportMap(m *striped.Map[int], options Options) exporter {
	return exporterOf(Map(m), MapEntries(true), options, decimal)
}

func exportVec(v *striped.Vec[int, atomiccounter.Int64], options Options) exporter {
	itself := func(c *atomiccounter.Int64) *atomiccounter.Int64 { return c }
	return exporterOf(Field(v, itself), Int64(true), options, decimal)
}

// collect returns the sum of all the series, the overflow included.
func (e exporter) collect(now time.Time) int64 {
	_ = e.ledger.Collect(now, e.feed)
	sum := e.ledger.Overflow.Total
	for _, a := range e.ledger.Accounts {
		sum += a.Total
	}
	return sum
}

// A flushed is a Map or a Vec whose keys each get one add, and are then deleted.
type flushed struct {
	export func(Options) exporter
	add    func(key int)
	delete func(key int)
}

func (f flushed) use(key int) {
	f.add(key)
	f.delete(key)
}

func eachFlushed(t *testing.T, test func(*testing.T, flushed)) {
	t.Run("Map", func(t *testing.T) {
		m := new(striped.Map[int])
		test(t, flushed{
			func(o Options) exporter { return exportMap(m, o) },
			func(key int) { m.Add(key, 1) },
			func(key int) { m.Delete(key) },
		})
	})
	t.Run("Vec", func(t *testing.T) {
		v := new(striped.Vec[int, atomiccounter.Int64])
		test(t, flushed{
			func(o Options) exporter { return exportVec(v, o) },
			func(key int) { v.Get(key).Inc() },
			func(key int) { v.Delete(key) },
		})
	})
}

func TestSeriesLingersOnlyIfItCountedADeletedKey(t *testing.T) {
	eachFlushed(t, func(t *testing.T, f flushed) {
		e := f.export(Options{Linger: time.Minute})
		start := time.Now()
		f.add(1)
		f.add(2)
		e.collect(start)
		f.use(1)
		f.delete(2)
		testkit.Equal(t, "the sum after the deletes", e.collect(start), 2)
		testkit.Equal(t, "the sum after a minute", e.collect(start.Add(time.Minute)), 2)
		f.use(1)
		testkit.Equal(t, "the sum once the key has returned", e.collect(start.Add(time.Hour)), 3)
		testkit.Equal(t, "the sum in the end", e.collect(start.Add(time.Hour+61*time.Second)), 0)
	})
}

func TestStrangersAreBoundedAndStillCounted(t *testing.T) {
	testkit.SkipUnderRace(t)
	eachFlushed(t, func(t *testing.T, f flushed) {
		e := f.export(Options{Linger: time.Minute})
		const known, extra = -1, 100
		f.add(known)
		now := time.Now()
		e.collect(now)
		for key := range maxStrangers + extra {
			f.use(key)
		}
		f.use(0)     // has a place already
		f.use(known) // must not be counted again
		f.use(known)
		testkit.Equal(t, "the sum", e.collect(now), maxStrangers+extra+4)
		testkit.Equal(t, "the overflow", e.ledger.Overflow.Total, extra)

		f.use(0)
		f.use(-2)
		testkit.Equal(t, "the next sum", e.collect(now), maxStrangers+extra+6)
		testkit.Equal(t, "the series", len(e.ledger.Accounts), maxStrangers+1)

		for key := range maxStrangers + extra { // the first ones carry on series that were about to end
			f.use(key)
		}
		e.collect(now.Add(time.Hour))
		testkit.Equal(t, "the series an hour later", len(e.ledger.Accounts), maxStrangers)
	})
}

func TestFlushingOftenTakesNoMoreMemory(t *testing.T) {
	var m striped.Map[int]
	e := exportMap(&m, Options{})
	before := testkit.LiveHeap()
	for i := range 50_000 {
		m.Add(i%10, 1)
		m.Delete(i % 10)
	}
	if grown := testkit.LiveHeap() - before; grown > 50_000 {
		t.Errorf("the heap grew by %d bytes", grown)
	}
	testkit.Equal(t, "the sum", e.collect(time.Now()), 50_000)
}

func TestEachLedgerHearsOfEarlierDeletes(t *testing.T) {
	eachFlushed(t, func(t *testing.T, f flushed) {
		options := Options{Ledgers: 2}
		first := f.export(options)
		second := exporter{first.feed, NewLedger[[]string](Int64(true), options)}
		f.use(1)
		testkit.Equal(t, "the first ledger", first.collect(time.Now()), 1)
		f.use(1)
		f.use(2)
		testkit.Equal(t, "the second", second.collect(time.Now()), 3)
		testkit.Equal(t, "the first again", first.collect(time.Now()), 3)
	})
}

// Whichever key comes first, its label function deletes them all. Only that key is read in that
// round, and so only its series ends with the next.
func TestKeyDeletedDuringACollectionKeepsItsSeries(t *testing.T) {
	var m striped.Map[int]
	const n = 20
	deletes := false
	e := exporterOf(Map(&m), MapEntries(true), Options{}, func(key int) []string {
		for other := 0; deletes && other < n; other++ {
			m.Delete(other)
		}
		return decimal(key)
	})
	for round, want := range []int64{n, n + 1, 2 * (n - 1), 0} {
		for key := 0; key < n && round < 2; key++ {
			m.Add(key, 1)
		}
		deletes = round == 1
		testkit.Equal(t, fmt.Sprint("the sum in round ", round), e.collect(time.Now()), want)
	}
}

// The collection has the key in hand when it is deleted.
func TestKeyDeletedJustBeforeItsFirstReadingIsCountedOnce(t *testing.T) {
	var m striped.Map[int]
	source := Map(&m)
	source.keys = deletingEach(source.keys, func() { m.Delete(1) })
	e := exporterOf(source, MapEntries(true), Options{}, decimal)
	m.Add(1, 1)
	testkit.Equal(t, "the first sum", e.collect(time.Now()), 0)
	testkit.Equal(t, "the second", e.collect(time.Now()), 1)
}

func deletingEach[T any](keys func(func(T) bool), deleteKey func()) func(func(T) bool) {
	return func(yield func(T) bool) {
		for key := range keys {
			deleteKey()
			yield(key)
		}
	}
}

func TestDeletesBesideCollectionsAreCountedOnce(t *testing.T) {
	eachFlushed(t, func(t *testing.T, f flushed) {
		e := f.export(Options{Deltas: true})
		var counted int64
		var sawLiveKeys atomic.Int64
		stop := testkit.InBackground(func() {
			counted += e.collect(time.Now())
			if len(e.ledger.Accounts) > 0 && !e.ledger.Accounts[0].onlyStrangers {
				sawLiveKeys.Add(1)
			}
		})
		var added atomic.Int64
		testkit.Parallel(3, func(writer int) {
			for i := 0; i < 10_000 || sawLiveKeys.Load() < 3; i++ {
				f.add(writer)
				added.Add(1)
				if i%100 == 0 {
					runtime.Gosched()
				}
				f.delete(writer)
			}
		})
		stop()
		testkit.Equal(t, "the sum of the deltas", counted+e.collect(time.Now()), added.Load())
	})
}

func TestFieldsPanicDoesNotReachDelete(t *testing.T) {
	var v striped.Vec[int, *atomiccounter.Int64]
	calls := 0
	e := exporterOf(Field(&v, func(**atomiccounter.Int64) *atomiccounter.Int64 {
		calls++
		panic("no field")
	}), Int64(true), Options{}, decimal)
	for key := range maxStrangers + 1 {
		v.Get(key)
		v.Delete(key)
	}
	testkit.Equal(t, "calls from Delete", calls, 1)
	runtime.KeepAlive(e)
}

// Deletes go on throughout, and each follows the weak pointer to the exporter.
func TestDroppedExporterStopsListening(t *testing.T) {
	var m striped.Map[int]
	source := Map(&m)
	e := exportMap(&m, Options{})
	defer testkit.InBackground(func() {
		m.Add(1, 1)
		m.Delete(1)
	})()
	runtime.GC()
	testkit.Equal(t, "it listens", source.listeners.Any(), true)
	runtime.KeepAlive(e)
	testkit.Eventually(t, "nobody listens", func() bool {
		runtime.GC()
		return !source.listeners.Any()
	})
}

func TestGaugeDoesNotListen(t *testing.T) {
	var m striped.Map[int]
	e := exporterOf(Map(&m), MapEntries(false), Options{}, decimal)
	testkit.Equal(t, "it listens", Map(&m).listeners.Any(), false)
	runtime.KeepAlive(e)
}

func TestDrainCuresAnExportedSum(t *testing.T) {
	for _, poison := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		for name, labels := range map[string]seriesOf{"alone": {0: "a", 1: "b"}, "merged": {0: "a", 1: "a"}} {
			v := striped.NewVec[int](2, striped.MustHistogram([]float64{1}).New)
			source := Field(v, func(h *striped.Histogram) *striped.Histogram { return h })
			collect := collecting(source, Histogram(), Options{}, labels, func(h HistogramTotal) float64 { return h.Content.Sum })
			expect := func(when string, want float64) {
				testkit.Equal(t, fmt.Sprint("the sum ", name, ", ", when), fmt.Sprint(collect()["a"]), fmt.Sprint(want))
			}
			v.Get(1).Observe(0)
			h := v.Get(0)
			for _, x := range []float64{1, poison, 2} {
				h.Observe(x)
			}
			expect("before Drain", poison)
			h.Observe(4)
			expect("still before", poison)
			h.Drain()
			expect("after Drain", 7)
			h.Observe(poison)
			h.Observe(8)
			h.Drain()
			expect("after a Drain that no collection preceded", 15)
			h.Observe(poison)
			expect("when it comes again", poison)
		}
	}
}
