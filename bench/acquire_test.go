//go:build unix

package bench

import (
	"context"
	"fmt"
	"testing"

	"golang.org/x/sync/semaphore"

	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
	"github.com/atomiccounter/atomiccounter/striped"
)

// acquiring waits for a unit, works and releases it. The context can end, as a request's can.
func acquiring(ctx context.Context, limit int64, inside benchkit.Work) []impl {
	return []impl{
		{"ours", func() loop {
			q := striped.NewQuota(limit)
			return func(n int) { benchkit.Repeat(n, func() { q.Acquire(ctx, 1); inside.Do(); q.Release(1) }) }
		}},
		{"semaphore", func() loop {
			s := semaphore.NewWeighted(limit)
			return func(n int) { benchkit.Repeat(n, func() { s.Acquire(ctx, 1); inside.Do(); s.Release(1) }) }
		}},
		{"channel", func() loop {
			units := make(chan struct{}, limit)
			return func(n int) {
				for range n {
					select {
					case units <- struct{}{}:
					case <-ctx.Done():
					}
					inside.Do()
					<-units
				}
			}
		}},
	}
}

func BenchmarkAcquire(b *testing.B) {
	compare(b, "limit=10000/goroutines=1", 1, acquiring(b.Context(), 10_000, 0)...)
	for _, limit := range []int64{10_000, 8, 1} {
		row := fmt.Sprint("limit=", limit, "/goroutines=16")
		compare(b, row, 16, acquiring(b.Context(), limit, 0)...)
		compareAt(b, 64, row+"/procs=64", 16, acquiring(b.Context(), limit, 0)...)
	}
	compareAt(b, 64, "limit=1000/goroutines=2000/procs=64", 2000, acquiring(b.Context(), 1000, benchkit.WorkOf(100))...)
}

func BenchmarkBusyAcquire(b *testing.B) {
	for _, limit := range []int64{10_000, 8, 1} {
		for _, m := range []machine{{2, 2}, {2, 16}} {
			for _, im := range acquiring(b.Context(), limit, 0)[:2] {
				m.measure(b, fmt.Sprint("limit=", limit), im.name, func(*testing.B) float64 { return throughputOf(16, 16, im.setup()) })
			}
		}
	}
}
