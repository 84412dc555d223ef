// Package workload uses every type of the module at once, and checks the totals.
package workload

import (
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
)

// An exercise uses one type. Many goroutines call write, and others drain.
type exercise struct {
	name  string
	write func()
	drain func() int64 // takes, and returns, the number of writes since the last drain
}

// A Load is one instance of each type.
type Load struct {
	exercises []exercise
	drained   []atomic.Int64
	steps     atomic.Int64
}

// heated returns e, having written until its value is hot, and drained those writes. A short or
// slow run might otherwise never reach the cells.
func heated(value any, e exercise) exercise {
	testkit.Heat(value, e.write)
	e.drain()
	return e
}

// New returns an unused Load, whose values are hot.
func New() *Load {
	procs := runtime.GOMAXPROCS(2) // with few Ps, even a slow build pays for cells
	defer runtime.GOMAXPROCS(procs)
	exercises := newExercises()
	return &Load{exercises: exercises, drained: make([]atomic.Int64, len(exercises))}
}

// Include adds a type of another module to an unused Load. total returns the number of writes.
func (l *Load) Include(name string, write func(), total func() int64) {
	l.exercises = append(l.exercises, exercise{name, write, sinceLast(total)})
	l.drained = make([]atomic.Int64, len(l.exercises))
}

// Step writes to every type n times, and calls between after each round.
func (l *Load) Step(n int, between func()) {
	for range n {
		for _, e := range l.exercises {
			e.write()
		}
		between()
	}
	l.steps.Add(int64(n))
}

func (l *Load) drain() {
	for i, e := range l.exercises {
		l.drained[i].Add(e.drain())
	}
}

// Run has 8 goroutines step and 2 drain for about d, while GOMAXPROCS moves.
func (l *Load) Run(d time.Duration, between func()) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for range 8 {
		defer testkit.InBackground(func() {
			l.Step(100, between)
			runtime.Gosched()
		})()
	}
	for range 2 {
		defer testkit.InBackground(func() {
			l.drain()
			time.Sleep(100 * time.Microsecond)
		})()
	}
	schedule := []int{2, 64, 1, 5}
	for _, procs := range schedule {
		runtime.GOMAXPROCS(procs)
		time.Sleep(d / time.Duration(len(schedule)))
	}
}

// Check compares each total with the number of steps. None may be running.
func (l *Load) Check() (err error) {
	l.drain()
	for i, e := range l.exercises {
		if got, want := l.drained[i].Load(), l.steps.Load(); got != want || want == 0 {
			err = errors.Join(err, fmt.Errorf("%s counted %d of %d", e.name, got, want))
		}
	}
	return err
}

// Verdict is Check as a line of text, which starts "exact on TIER" if it passed.
func (l *Load) Verdict() string {
	if err := l.Check(); err != nil {
		return err.Error()
	}
	return fmt.Sprintf("exact on %s after %d steps", atomiccounter.Implementation(), l.steps.Load())
}
