//go:build go1.25

package striped_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/striped"
)

func TestWaitBlocksDurably(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g striped.Gate
		g.Enter()
		start := time.Now()
		time.AfterFunc(time.Hour, func() { g.Close() })
		time.AfterFunc(2*time.Hour, func() { g.Leave() })

		ctx, cancel := context.WithTimeout(t.Context(), 90*time.Minute)
		defer cancel()
		testkit.Parallel(4, func(i int) {
			if i == 0 {
				testkit.Equal(t, "a Wait that gives up", g.Wait(ctx), context.DeadlineExceeded)
				return
			}
			testkit.Equal(t, "Wait", g.Wait(t.Context()), nil)
			testkit.Equal(t, "its time", time.Since(start), 2*time.Hour)
		})
	})
}
