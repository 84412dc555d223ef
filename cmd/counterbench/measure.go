package main

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A contest is one operation, done several ways. The first way is ours.
type contest struct {
	operation string
	entrants  []entrant
}

// An entrant's start makes fresh state. Its loop does the operation n times,
// and is called from many goroutines; its total then says how many were done.
type entrant struct {
	name  string
	start func() (loop func(n int), total func() int64)
}

type result struct {
	Operation  string  `json:"operation"`
	Goroutines int     `json:"goroutines"`
	Name       string  `json:"name"`
	NsPerOp    float64 `json:"ns_per_op"`
	VsOurs     float64 `json:"vs_ours"` // NsPerOp over that of the contest's first entrant
}

const (
	rounds = 5    // entrants take turns, so that noise falls on all alike
	batch  = 4096 // operations between looks at the clock
)

func measureAll(opts options, progress io.Writer) (results []result, err error) {
	planned := 0
	for _, c := range opts.contests {
		planned += len(c.entrants) * len(opts.goroutines)
	}
	defer fmt.Fprintf(progress, "\r%*s\r", 60, "")
	for _, c := range opts.contests {
		for _, goroutines := range opts.goroutines {
			fmt.Fprintf(progress, "\r%3d%%  %-54s", 100*len(results)/planned, fmt.Sprintf("%s, goroutines: %d", c.operation, goroutines))
			medians, err := c.measure(goroutines, opts.time/time.Duration(planned*rounds))
			if err != nil {
				return nil, err
			}
			for i, e := range c.entrants {
				results = append(results, result{c.operation, goroutines, e.name, medians[i], medians[i] / medians[0]})
			}
		}
	}
	return results, nil
}

// measure returns each entrant's median time for an operation.
func (c contest) measure(goroutines int, each time.Duration) (medians []float64, err error) {
	times := make([][rounds]float64, len(c.entrants))
	for round := range rounds {
		for i, e := range c.entrants {
			if times[i][round], err = e.measure(goroutines, each); err != nil {
				return nil, fmt.Errorf("%s of %s with %d goroutines: %w", c.operation, e.name, goroutines, err)
			}
		}
	}
	for _, t := range times {
		slices.Sort(t[:])
		medians = append(medians, t[rounds/2])
	}
	return medians, nil
}

// measure returns wall time over the operations of all goroutines together.
func (e entrant) measure(goroutines int, duration time.Duration) (nsPerOp float64, err error) {
	loop, total := e.start()
	var (
		began          time.Time
		ready, working sync.WaitGroup
		done, elapsed  atomic.Int64
	)
	ready.Add(1)
	working.Add(goroutines)
	for range goroutines {
		go func() {
			defer working.Done()
			ready.Wait()
			for done.Load() == 0 || time.Since(began) < duration || elapsed.Load() == 0 {
				loop(batch)
				done.Add(batch)
				elapsed.Store(int64(time.Since(began))) // leaves out the exits of idle goroutines
			}
		}()
	}
	began = time.Now()
	ready.Done()
	working.Wait()
	if got := total(); got != done.Load() {
		return 0, fmt.Errorf("wrong total: %d, want %d", got, done.Load())
	}
	return float64(max(1, elapsed.Load())) / float64(done.Load()), nil
}
