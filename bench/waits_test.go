//go:build unix

package bench

import (
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/rt"
)

// A stopwatch collects how long operations take, from many goroutines.
type stopwatch struct {
	cpuAtStart time.Duration
	mu         sync.Mutex
	samples    []int64
}

// One operation in this many is timed, so that the clock is not the load.
const sampleEvery = 251

func startStopwatch(b *testing.B) *stopwatch {
	w := &stopwatch{samples: make([]int64, 0, 3*b.N/sampleEvery), cpuAtStart: cpuTime()}
	b.ResetTimer()
	return w
}

// A lap is one goroutine's part of a stopwatch.
type lap struct {
	every, left int
	samples     []int64
}

// newLap samples every operation of a short run.
func newLap(b *testing.B) lap {
	every := min(sampleEvery, b.N/20_000|1)
	return lap{every: every, left: int(seed() % uint32(every))}
}

// start returns the time if the next operation is a sample, and otherwise 0.
func (l *lap) start() int64 {
	if l.left--; l.left >= 0 {
		return 0
	}
	return rt.Nanotime()
}

func (l *lap) stop(start int64) {
	if start != 0 {
		l.record(rt.Nanotime() - start)
	}
}

func (l *lap) record(wait int64) {
	l.samples, l.left = append(l.samples, wait), l.every-1
}

func (w *stopwatch) merge(l *lap) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.samples = append(w.samples, l.samples...)
}

var percentiles = map[string]float64{"p99-ns/op": 0.99, "p99.99-ns/op": 0.9999}

// report adds the named metrics to b's: percentiles, or cpu-ns/op.
func (w *stopwatch) report(b *testing.B, units ...string) {
	b.StopTimer()
	cpu := cpuTime() - w.cpuAtStart
	slices.Sort(w.samples)
	for _, unit := range units {
		if unit == "cpu-ns/op" {
			b.ReportMetric(float64(cpu)/float64(b.N), unit)
		} else if len(w.samples) > 0 {
			b.ReportMetric(float64(w.samples[int(percentiles[unit]*float64(len(w.samples)))]), unit)
		}
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		panic(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
