package workload

import (
	"context"
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/internal/export"
	"github.com/atomiccounter/atomiccounter/internal/tally"
	"github.com/atomiccounter/atomiccounter/mutex"
	"github.com/atomiccounter/atomiccounter/queue"
	"github.com/atomiccounter/atomiccounter/stack"
	"github.com/atomiccounter/atomiccounter/striped"
)

func newExercises() []exercise {
	var (
		counter atomiccounter.Int64
		sum     striped.Float64
	)
	histogram, err := striped.NewHistogram([]float64{1, 2})
	must(err == nil, "NewHistogram failed")
	approx := striped.NewApprox(16)
	return []exercise{
		heated(&counter, exercise{"Int64", counter.Inc, func() int64 { return counter.Swap(0) }}),
		heated(&sum, exercise{"Float64", func() { sum.Add(0.5) }, func() int64 { return int64(2 * sum.Swap(0)) }}),
		heated(approx, exercise{"Approx", func() { approx.Add(1) }, sinceLast(approx.Read)}),
		heated(histogram, exercise{"Histogram", func() { histogram.Observe(2) }, func() int64 {
			s := histogram.Drain()
			must(s.Sum == 2*float64(s.Count) && s.Buckets[1] == s.Count, "a snapshot does not add up")
			return int64(s.Count)
		}}),
		exerciseLocal(), exerciseSketch(), exerciseWindow(), exerciseVec(),
		exerciseExtremes(), exerciseInFlight(), exerciseQuota(), exerciseMap(),
		exerciseStack(), exerciseQueue(), exerciseMutex(), exerciseRWMutex(), exerciseAcquire(),
		exerciseGate(), exerciseShards(),
	}
}

// Handles come and go, and now and then one is dropped.
func exerciseLocal() exercise {
	var c atomiccounter.Int64
	return heated(&c, exercise{"Local", func() {
		if rand.IntN(20) != 0 {
			c.Inc()
			return
		}
		local := c.Local()
		local.Inc()
		if rand.IntN(200) != 0 {
			local.Close()
		}
	}, func() int64 { return c.Swap(0) }})
}

// The values span more octaves than a cell holds.
func exerciseSketch() exercise {
	s := striped.NewSketch(0.2)
	return heated(s, exercise{"Sketch", func() { s.Observe(math.Ldexp(1, rand.IntN(40))) }, func() int64 {
		snapshot := s.Drain()
		var sum float64
		for _, bucket := range snapshot.Positive {
			sum += float64(bucket.Count) * snapshot.Bound(bucket.Index)
		}
		must(math.Abs(sum-snapshot.Sum) <= 1e-12*sum, "a sketch does not add up")
		return int64(snapshot.Count)
	}})
}

// The span is so short that the timer keeps stopping, and the window keeps cooling. Only its
// running total can be checked.
func exerciseWindow() exercise {
	w := striped.NewWindow(time.Millisecond, 0.5)
	var mu sync.Mutex
	var last export.SketchTotal
	return heated(w, exercise{"Window", func() { w.Observe(2) }, func() int64 {
		recent := w.Read()
		must(recent.Sum == 2*float64(recent.Count), "a window does not add up")
		mu.Lock()
		defer mu.Unlock()
		before := last.Content.Count
		last = tally.Inside[tally.Window](w).Total(last, false)
		return int64(last.Content.Count - before)
	}})
}

func exerciseVec() exercise {
	v := striped.NewVec[int, atomiccounter.Int64](20, nil)
	first := v.Get(0)
	testkit.Heat(first, func() { first.Add(0) })
	return exercise{"Vec", func() { v.Get(rand.IntN(30)).Inc() }, func() int64 {
		total := v.Overflow().Swap(0)
		for _, c := range v.All() {
			total += c.Swap(0)
		}
		return total
	}}
}

// Every write raises the peak and lowers the trough, by one.
func exerciseExtremes() exercise {
	var (
		high striped.Max
		low  striped.Min
		next atomic.Int64
	)
	e := heated(&low, exercise{"Max and Min", func() {
		n := next.Add(1)
		high.Observe(n)
		low.Observe(-n)
	}, sinceLast(func() int64 {
		peak, _ := high.Read()
		trough, _ := low.Read()
		return min(peak, -trough)
	})})
	must(testkit.IsHot(&high), "a Max is cold")
	return e
}

func exerciseInFlight() exercise {
	var g striped.InFlight
	return heated(&g, exercise{"InFlight", func() {
		g.Inc()
		g.Inc()
		g.Dec()
	}, sinceLast(g.Read)})
}

func exerciseQuota() exercise {
	q := striped.NewQuota(1 << 50)
	return heated(q, exercise{"Quota", func() {
		must(q.TryAcquire(3), "a Quota refused free units")
		q.Release(2)
	}, sinceLast(q.Used)})
}

// Half of the adds go to one key, which starts hot and is seldom deleted.
func exerciseMap() exercise {
	const busyKey = 0
	m := striped.NewMap[int](200)
	testkit.Heat(m, func() { m.Add(busyKey, 0) })
	var taken atomic.Int64
	return exercise{"Map", func() { m.Add(rand.IntN(2)*rand.IntN(1000), 1) }, sinceLast(func() int64 {
		taken.Add(m.DrainOverflow())
		for key := range m.All() {
			if key != busyKey || rand.IntN(200) == 0 {
				taken.Add(m.Delete(key))
			}
		}
		return taken.Load() + m.Read(busyKey)
	})}
}

// A writer pops what it has pushed, so that nothing piles up between drains.
func exerciseStack() exercise {
	var s stack.Stack[int64]
	var popped atomic.Int64
	return exercise{"Stack", func() {
		s.Push(1)
		n, _ := s.Pop()
		popped.Add(n)
	}, func() int64 { return int64(len(s.Drain())) + popped.Swap(0) }}
}

// A writer pushes and then pops, with so little room that it may have to wait.
func exerciseQueue() exercise {
	q, ctx := queue.New[int64](1), context.Background()
	var popped atomic.Int64
	return heated(q, exercise{"Queue", func() {
		must(q.Producer().Push(ctx, 1) == nil, "Push failed")
		n, err := q.Pop(ctx)
		must(err == nil, "Pop failed")
		popped.Add(n)
	}, sinceLast(popped.Load)})
}

// Writers give up now and then, and try again.
func exerciseMutex() exercise {
	var mu mutex.Mutex
	var guarded int64
	return exercise{"Mutex", func() {
		ctx, cancel := context.WithTimeout(context.Background(), 50*time.Microsecond)
		defer cancel()
		if mu.LockContext(ctx) != nil {
			mu.Lock()
		}
		guarded++
		mu.Unlock()
	}, func() (taken int64) {
		mu.Lock()
		defer mu.Unlock()
		taken, guarded = guarded, 0
		return taken
	}}
}

// Writers count under the read lock, and only the drain takes the write lock.
func exerciseRWMutex() exercise {
	var mu mutex.RWMutex
	mu.RLock() // only readers that overlap take cells
	testkit.Heat(&mu, func() {
		mu.RLock()
		defer mu.RUnlock()
	})
	mu.RUnlock()
	current := new(atomic.Int64)
	return exercise{"RWMutex", func() {
		mu.RLock()
		defer mu.RUnlock()
		current.Add(1)
	}, func() int64 {
		mu.Lock()
		defer mu.Unlock()
		taken := current.Load()
		current = new(atomic.Int64)
		return taken
	}}
}

// Writers hold one unit each, and the drain waits for them all.
func exerciseAcquire() exercise {
	const limit = 1000
	q, ctx := striped.NewQuota(limit), context.Background()
	current := new(atomic.Int64)
	return heated(q, exercise{"Acquire", func() {
		must(q.Acquire(ctx, 1) == nil, "Acquire failed")
		defer q.Release(1)
		current.Add(1)
	}, func() int64 {
		must(q.Acquire(ctx, limit) == nil, "Acquire failed")
		defer q.Release(limit)
		taken := current.Load()
		current = new(atomic.Int64)
		return taken
	}})
}

// Writers count inside a gate. The drain replaces the gate, and closes the old one to read its count.
func exerciseGate() exercise {
	type interval struct {
		striped.Gate
		count atomic.Int64
	}
	var current atomic.Pointer[interval]
	current.Store(new(interval))
	first := current.Load()
	first.Enter() // users that overlap take cells in either mode
	testkit.Heat(first, func() {
		first.Enter()
		first.Leave()
	})
	first.Leave()
	return exercise{"Gate", func() {
		in := current.Load()
		for !in.Enter() {
			in = current.Load()
		}
		in.count.Add(1)
		in.Leave()
	}, func() int64 {
		old := current.Swap(new(interval))
		old.Close()
		must(old.Wait(context.Background()) == nil, "Wait failed")
		return old.count.Load()
	}}
}

func exerciseShards() exercise {
	var s striped.Shards[int64]
	return exercise{"Shards", func() { s.Do(func(n *int64) { *n++ }) }, func() (taken int64) {
		for n := range s.All() {
			taken += *n
			*n = 0
		}
		return taken
	}}
}

// sinceLast makes a drain of a read. The results add up to the last reading.
func sinceLast(read func() int64) func() int64 {
	var last atomic.Int64
	return func() int64 {
		now := read()
		return now - last.Swap(now)
	}
}

func must(ok bool, failure string) {
	if !ok {
		panic("workload: " + failure)
	}
}
