//go:build go1.25

package striped_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/striped"
)

// A bubble's clock moves only if someone sleeps.
func TestNobodySleepsWhileWaitingForALock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c atomiccounter.Int64
		h, q, start := newHistogram(1), striped.NewQuota(1000), time.Now()
		testkit.Parallel(4, func(int) {
			for range 20_000 {
				c.Swap(c.Read())
				h.Observe(1)
				h.Read()
				q.TryAcquire(0)
				q.Used()
			}
		})
		testkit.Equal(t, "time slept", time.Since(start), 0)
	})
}
