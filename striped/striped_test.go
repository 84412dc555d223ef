package striped_test

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/striped"
)

const raceTime = 150 * time.Millisecond

// A writer is a new value, and a write that can turn it hot.
type writer struct {
	value any
	write func()
}

// rising returns a function that counts from 1. Only a new record turns a Max or a Min hot.
func rising() func() int64 {
	var n int64
	return func() int64 {
		n++
		return n
	}
}

// writers has, for each type, a function that makes one.
var writers = map[string]func() writer{
	"Float64":   func() writer { f := new(striped.Float64); return writer{f, func() { f.Add(0.1) }} },
	"Max":       func() writer { m, next := new(striped.Max), rising(); return writer{m, func() { m.Observe(next()) }} },
	"Min":       func() writer { m, next := new(striped.Min), rising(); return writer{m, func() { m.Observe(-next()) }} },
	"InFlight":  func() writer { g := new(striped.InFlight); return writer{g, func() { g.Inc(); g.Dec() }} },
	"Histogram": func() writer { h := newHistogram(1, 2, 3); return writer{h, func() { h.Observe(2) }} },
	"Sketch":    func() writer { s := new(striped.Sketch); return writer{s, func() { s.Observe(2) }} },
	"Window":    func() writer { w := striped.NewWindow(time.Hour, 0.1); return writer{w, func() { w.Observe(2) }} },
	"Vec": func() writer {
		v, next := new(striped.Vec[label, striped.Max]), rising()
		return writer{v.Get(label{"/", 200}), func() { v.Get(label{"/", 200}).Observe(next()) }}
	},
	"Quota":  func() writer { q := striped.NewQuota(1000); return writer{q, func() { q.TryAcquire(1); q.Release(1) }} },
	"Approx": func() writer { a := striped.NewApprox(8); return writer{a, func() { a.Add(1) }} },
	"Map[string]": func() writer {
		m := new(striped.Map[string])
		return writer{m, func() { m.Add("a key that is longer than any buffer on the stack", 1) }}
	},
	"Map[struct]": func() writer {
		m := new(striped.Map[label])
		return writer{m, func() { m.Add(label{"/", 200}, 1) }}
	},
	"Map[int]": func() writer { m := new(striped.Map[int]); return writer{m, func() { m.Add(1000, 1) }} },
}

func TestWritersDoNotAllocate(t *testing.T) {
	testkit.SetProcs(t, 2) // with few Ps, a sketch soon pays for its cells
	for name, create := range writers {
		w := create()
		testkit.NoAllocs(t, name+", cold", w.write)
		testkit.Heat(w.value, w.write)
		testkit.NoAllocs(t, name+", hot", w.write)
	}
}

func TestDroppedValuesAreFreed(t *testing.T) {
	testkit.SkipUnderRace(t)
	testkit.SetProcs(t, 4)
	for name, create := range writers {
		if name == "Window" {
			continue // its timer holds it; see TestIdleWindowCanBeCollected
		}
		t.Run(name, func(t *testing.T) {
			testkit.Freed(t, func() any {
				all := make([]writer, 10_000)
				for i := range all {
					all[i] = create()
					all[i].write()
				}
				for i, writes := 0, 0; i < 200 && writes < 300_000; i++ { // the larger the cells, the fewer values
					writes += testkit.Heat(all[i].value, all[i].write)
				}
				return all
			})
		})
	}
}

func TestMisusePanicsWithItsCause(t *testing.T) {
	for cause, misuses := range map[string][]func(){
		"made by NewHistogram": {
			func() { new(striped.Histogram).Observe(1) },
			func() { new(striped.Histogram).Read() },
			func() { new(striped.Histogram).New() },
			func() { new(striped.Histogram).Drain() },
		},
		"made by NewQuota": {
			func() { new(striped.Quota).TryAcquire(0) },
			func() { new(striped.Quota).Release(0) },
			func() { new(striped.Quota).Used() },
			func() { new(striped.Quota).Acquire(t.Context(), 0) },
			func() { new(striped.Quota).Limit() },
			func() { new(striped.Quota).SetLimit(1) },
		},
		"made by NewApprox": {
			func() { new(striped.Approx).Add(1) },
			func() { new(striped.Approx).Read() },
			func() { new(striped.Approx).ReadApprox() },
			func() { new(striped.Approx).MaxError() },
		},
		"negative limit":         {func() { striped.NewQuota(-1) }, func() { striped.NewQuota(1).SetLimit(-1) }},
		"negative amount":        {func() { striped.NewQuota(1).TryAcquire(-1) }, func() { striped.NewQuota(1).Release(-1) }, func() { striped.NewQuota(1).Acquire(t.Context(), -1) }},
		"batch is 0":             {func() { striped.NewApprox(0) }},
		"maxKeys is 0":           {func() { striped.NewMap[int](0) }},
		"width is 0":             {func() { striped.LinearBounds(0, 0, 3) }},
		"finite":                 {func() { striped.LinearBounds(nan, 1, 3) }, func() { striped.ExponentialBounds(1, inf, 3) }},
		"want 0.0013539 or more": {func() { striped.NewSketch(0) }, func() { striped.NewSketch(nan) }, func() { striped.NewSketch(0.00135) }},
		"NewWindow: span is":     {func() { striped.NewWindow(0, 0.1) }, func() { striped.NewWindow(-1, 0.1) }},
		"NewWindow: relative":    {func() { striped.NewWindow(1, 0) }},
		"NewVec: maxKeys is 0":   {func() { striped.NewVec[int, striped.Max](0, nil) }},
		"returned nil":           {func() { striped.NewVec[int](1, func() *striped.Max { return nil }).Get(1) }},
		"no bounds":              {func() { striped.MustHistogram(nil) }},
		"scale is -11":           {func() { striped.SketchSnapshot{}.Coarsen(-11) }},
		"factor 1":               {func() { striped.ExponentialBounds(1, 1, 3) }},
		"start is 0":             {func() { striped.ExponentialBounds(0, 2, 3) }},
		"want 1 to 4096":         {func() { striped.LinearBounds(0, 1, 0) }, func() { striped.ExponentialBounds(1, 2, 1<<30) }},
		"nil pointer dere": {
			func() { (*striped.Float64)(nil).Read() },
			func() { (*striped.Max)(nil).Drain() },
			func() { (*striped.Sketch)(nil).Observe(1) },
			func() { (*striped.Approx)(nil).Add(1) },
			func() { (*striped.Histogram)(nil).Observe(1) },
		},
	} {
		for _, misuse := range misuses {
			testkit.Panics(t, cause, misuse)
		}
	}
	runtime.GC() // fatal if a panic left the goroutine pinned
}

// compareWithModel calls step with one seeded stream, one call at a time, but
// from changing goroutines and Ps, so that a hot value's state is spread over cells.
func compareWithModel(t *testing.T, step func(random *rand.Rand)) {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(5, 6))
	testkit.Churn(t, 8, 2500, func(int, int) {
		mu.Lock()
		defer mu.Unlock()
		if !t.Failed() {
			step(random)
		}
	})
}

// compareColdAndHot calls step until value is hot, and then calls compareWithModel.
func compareColdAndHot(t *testing.T, value any, step func(random *rand.Rand)) {
	testkit.SetProcs(t, 2) // with few Ps, even a slow step pays for cells
	random := rand.New(rand.NewPCG(3, 4))
	testkit.Heat(value, func() {
		step(random)
		if t.Failed() {
			t.FailNow()
		}
	})
	compareWithModel(t, step)
}

// whileDraining calls write(0) until value is hot. It then calls write under Churn, while two
// goroutines loop on drain, and drains once more. It returns the number of writes.
func whileDraining(t *testing.T, value any, write func(round int), drain func()) (writes int64) {
	const goroutines, rounds = 8, 100_000
	testkit.SetProcs(t, 2) // so that the column must grow under Churn
	toHeat := testkit.Heat(value, func() { write(0) })
	step := func() {
		for range 10 {
			drain()
		}
		runtime.Gosched()
	}
	defer drain()
	defer testkit.InBackground(step)()
	defer testkit.InBackground(step)()
	testkit.Churn(t, goroutines, rounds, func(_, round int) { write(round) })
	return int64(toHeat + goroutines*rounds)
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
