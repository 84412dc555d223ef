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

// writers has, for each type, a function that makes one and returns its write.
var writers = map[string]func() func(){
	"Float64":   func() func() { f := new(striped.Float64); return func() { f.Add(0.1) } },
	"Max":       func() func() { m, v := new(striped.Max), int64(0); return func() { v++; m.Observe(v) } },
	"Min":       func() func() { m, v := new(striped.Min), int64(0); return func() { v--; m.Observe(v) } },
	"InFlight":  func() func() { g := new(striped.InFlight); return func() { g.Inc(); g.Dec() } },
	"Histogram": func() func() { h := newHistogram(1, 2, 3); return func() { h.Observe(2) } },
	"Sketch":    func() func() { s := new(striped.Sketch); return func() { s.Observe(2) } },
	"Window":    func() func() { w := striped.NewWindow(time.Hour, 0.1); return func() { w.Observe(2) } },
	"Vec": func() func() {
		v := new(striped.Vec[label, striped.Max])
		return func() { v.Get(label{"/", 200}).Observe(1) }
	},
	"Quota":  func() func() { q := striped.NewQuota(1000); return func() { q.TryAcquire(1); q.Release(1) } },
	"Approx": func() func() { a := striped.NewApprox(8); return func() { a.Add(1) } },
	"Map[string]": func() func() {
		m := new(striped.Map[string])
		return func() { m.Add("a key that is longer than any buffer on the stack", 1) }
	},
	"Map[struct]": func() func() {
		m := new(striped.Map[label])
		return func() { m.Add(label{"/", 200}, 1) }
	},
	"Map[int]": func() func() { m := new(striped.Map[int]); return func() { m.Add(1000, 1) } },
}

func TestWritersDoNotAllocate(t *testing.T) {
	for name, create := range writers {
		write := create()
		testkit.NoAllocs(t, name+", cold", write)
		for range 100_000 {
			write()
		}
		testkit.NoAllocs(t, name+", hot", write)
	}
}

func TestDroppedValuesAreFreed(t *testing.T) {
	for name, create := range writers {
		if name == "Window" {
			continue // its timer holds it; see TestIdleWindowCanBeCollected
		}
		t.Run(name, func(t *testing.T) {
			testkit.Freed(t, func() any {
				writes := make([]func(), 10_000)
				for i := range writes {
					writes[i] = create()
					writes[i]()
				}
				for _, write := range writes[:200] {
					for range 2000 { // enough for most types to take cells
						write()
					}
				}
				return writes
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
// from changing goroutines and Ps, so that the state is spread over cells.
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

// whileDraining calls write 800,000 times under Churn, while two goroutines
// loop on drain, and then drains once more.
func whileDraining(t *testing.T, write func(round int), drain func()) {
	step := func() {
		for range 10 {
			drain()
		}
		runtime.Gosched()
	}
	defer drain()
	defer testkit.InBackground(step)()
	defer testkit.InBackground(step)()
	testkit.Churn(t, 8, 100_000, func(_, round int) { write(round) })
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
