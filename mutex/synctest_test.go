//go:build go1.25

package mutex

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
)

func TestScenariosInABubble(t *testing.T) {
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, scenario)
			scenario(t) // nothing of the bubble's may be left for other mutexes
		})
	}
}

func TestLockContextLetsABubblesClockRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
		defer cancel()
		testkit.Equal(t, "LockContext", lockedMutex().LockContext(ctx), context.DeadlineExceeded)
	})
}

func TestLockWaitsAcrossABubblesEdge(t *testing.T) {
	m := lockedMutex()
	go func() {
		for atomic.LoadUint32(&m.state)&waiters == 0 {
			runtime.Gosched()
		}
		m.Unlock()
	}()
	synctest.Test(t, func(*testing.T) { m.Lock() })
	m.is(t, "afterwards", locked)
}
