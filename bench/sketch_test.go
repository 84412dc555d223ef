package bench

import (
	"math"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/DataDog/sketches-go/ddsketch"
	"github.com/HdrHistogram/hdrhistogram-go"
	victoria "github.com/VictoriaMetrics/metrics"

	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
	"github.com/atomiccounter/atomiccounter/striped"
)

// Each is set to an error of about 1%, but VictoriaMetrics's, which is fixed at 6%.
func sketches(value func() float64) []impl {
	values := benchkit.NewSamples(value)
	return []impl{
		{"ours", func() loop {
			s := benchkit.Alone[striped.Sketch]()
			return warm(100_000, func(n int) { values.Cycle(n, seed(), func(v float64) { s.Observe(v) }) })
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
