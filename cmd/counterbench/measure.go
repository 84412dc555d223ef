package main

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
)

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
				results = append(results, result{c.operation, goroutines, e.Label, medians[i], medians[i] / medians[0]})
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
			times[i][round], err = measure(e, goroutines, each)
			if err != nil {
				return nil, fmt.Errorf("%s of %s with %d goroutines: %w", c.operation, e.Label, goroutines, err)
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
func measure(e benchkit.Entrant, goroutines int, duration time.Duration) (nsPerOp float64, err error) {
	run := e.Start()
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
				run.Loop(batch)
				done.Add(batch)
				elapsed.Store(int64(time.Since(began))) // leaves out the exits of idle goroutines
			}
		}()
	}
	began = time.Now()
	ready.Done()
	working.Wait()
	if got := run.Total(); got != done.Load() {
		return 0, fmt.Errorf("wrong total: %d, want %d", got, done.Load())
	}
	return float64(max(1, elapsed.Load())) / float64(done.Load()), nil
}
