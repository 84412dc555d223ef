package bench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/DataDog/sketches-go/ddsketch"
	"github.com/HdrHistogram/hdrhistogram-go"
	victoria "github.com/VictoriaMetrics/metrics"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/striped"
)

// Each is set to an error of about 1%, but VictoriaMetrics's, which is fixed at 6%.
func sketches(value func() float64) []impl {
	values := benchkit.NewSamples(value)
	return []impl{
		{"ours", func() loop {
			s := benchkit.Alone[striped.Sketch]()
			return warm(benchkit.HotAfter, func(n int) { values.Cycle(n, seed(), func(v float64) { s.Observe(v) }) })
		}},
		{"hdr", func() loop {
			mu, h := benchkit.Alone[sync.Mutex](), hdrhistogram.New(1, 1e12, 2)
			return func(n int) {
				values.Cycle(n, seed(), func(v float64) { mu.Lock(); h.RecordValue(int64(v * 1e6)); mu.Unlock() })
			}
		}},
		{"victoria", func() loop {
			h := benchkit.Alone[victoria.Histogram]()
			return func(n int) { values.Cycle(n, seed(), func(v float64) { h.Update(v) }) }
		}},
		{"ddsketch", func() loop {
			mu, s := benchkit.Alone[sync.Mutex](), must(ddsketch.NewDefaultDDSketch(0.011))
			return func(n int) { values.Cycle(n, seed(), func(v float64) { mu.Lock(); s.Add(v); mu.Unlock() }) }
		}},
		{"prometheus", func() loop {
			h := newClientNative()
			return func(n int) { values.Cycle(n, seed(), func(v float64) { h.Observe(v) }) }
		}},
	}
}

func fourDecades() float64 { return math.Pow(10, 4*rand.Float64()-3) }

func BenchmarkSketch(b *testing.B) {
	compareWriters(b, "values=four-decades", sketches(fourDecades)...)
	compareWriters(b, "values=two-clusters", sketches(func() float64 {
		return math.Pow(1000, float64(rand.N(2)-1)) * math.Exp(rand.NormFloat64()/4)
	})...)
	// A quarter of these miss the cell, which holds 9 decades.
	compareWriters(b, "values=twelve-decades", sketches(func() float64 { return math.Pow(10, 12*rand.Float64()-6) })...)
}

func BenchmarkWindow(b *testing.B) {
	values := benchkit.NewSamples(fourDecades)
	compareWriters(b, "Observe",
		impl{"ours", func() loop {
			w := benchkit.Alone[striped.Window]()
			return warm(benchkit.HotAfter, func(n int) { values.Cycle(n, seed(), func(v float64) { w.Observe(v) }) })
		}},
		impl{"floor-sketch", sketches(fourDecades)[0].setup},
		impl{"summary", func() loop {
			s := prometheus.NewSummary(prometheus.SummaryOpts{Name: "s", Objectives: map[float64]float64{0.5: 0.05, 0.9: 0.01, 0.99: 0.001}})
			return func(n int) { values.Cycle(n, seed(), func(v float64) { s.Observe(v) }) }
		}},
	)
}

// Each window has ten values: all at once, or spread over its slices.
func BenchmarkWindowBytes(b *testing.B) {
	const span = 600 * time.Millisecond
	for row, gap := range map[string]time.Duration{"at-once": 0, "spread": span / 11} {
		footprint(b, 128, row+"/impl=ours", 5000, func(n int) any {
			windows := many(n, func() *striped.Window { return striped.NewWindow(span, 0.011) })
			for range 10 {
				for _, w := range windows {
					w.Observe(fourDecades())
				}
				time.Sleep(gap)
			}
			return windows
		})
	}
}

// BenchmarkPoller writes once to each of many windows, in each of several slices. It reports the
// process's largest heap and stacks over what the windows hold in the end, and the most goroutines.
func BenchmarkPoller(b *testing.B) {
	const span = 6 * time.Second
	for _, count := range sizes(50_000, 500_000) {
		for _, polls := range []int{1, 10} {
			runUntiered(b, fmt.Sprintf("windows=%d/polls=%d/impl=ours", count, polls), func(b *testing.B) {
				before := testkit.LiveHeap()
				windows := many(count, func() *striped.Window { return striped.NewWindow(span, 0.011) })
				var peak uint64
				var goroutines int
				stop := testkit.InBackground(func() {
					var stats runtime.MemStats
					runtime.ReadMemStats(&stats)
					peak = max(peak, stats.HeapAlloc+stats.StackInuse)
					goroutines = max(goroutines, runtime.NumGoroutine())
					time.Sleep(5 * time.Millisecond)
				})
				var writing time.Duration
				for range polls {
					start := time.Now()
					for _, w := range windows {
						w.Observe(fourDecades())
					}
					writing += time.Since(start)
					time.Sleep(span / 5)
				}
				stop()
				held := float64(testkit.LiveHeap() - before)
				runtime.KeepAlive(windows)
				b.ReportMetric(held/float64(count), "B/each")
				b.ReportMetric((float64(peak)-float64(before))/held, "peak/held")
				b.ReportMetric(float64(goroutines), "goroutines")
				b.ReportMetric(float64(writing)/float64(count*polls), "ns/op")
			})
		}
	}
}
