package users

import (
	"testing"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
)

// The test plays an add whose thread is stopped after its second look at the open column.
func TestCloseWaitsForAnAddUnderWay(t *testing.T) {
	if !SetMode(Plain) {
		t.Skip("no column is plain here")
	}
	defer SetMode(Locked)
	var cells Cells
	cells.Open()
	own := cells.Opened().Find(0)
	own.busy.Store(1)
	sum := make(chan int64)
	go func() { sum <- cells.Close() }()
	testkit.Eventually(t, "Close has begun", func() bool { return cells.Opened() == nil })
	time.Sleep(5 * time.Millisecond)
	own.count.Add(1)
	own.busy.Store(0)
	testkit.Equal(t, "Close", <-sum, 1)
}
