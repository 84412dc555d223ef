package users_test

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/internal/dev/usertest"
	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/internal/users"
	"github.com/atomiccounter/atomiccounter/internal/wait"
)

func add(c *users.Cells, n int64) (counted bool) {
	rt.HideOrder()
	defer rt.ShowOrder()
	column := c.Opened()
	return column != nil && c.Add(column, users.ProcID(), n)
}

// checkEachAddIsTakenOrRefused opens and closes cells beside adders, and calls between after each Close.
func checkEachAddIsTakenOrRefused(t *testing.T, adders int, between func()) {
	var cells users.Cells
	var counted, refused atomic.Int64
	stops := make([]func(), adders)
	for i := range stops {
		stops[i] = testkit.InBackground(func() {
			var yes int64
			for range 1000 {
				if add(&cells, 1) {
					yes++
				}
			}
			counted.Add(yes)
			refused.Add(1000 - yes)
		})
	}
	var taken int64
	cycle := func() {
		cells.Open()
		wait.Pause(500)
		taken += cells.Close()
		between()
	}
	testkit.For(t, 200*time.Millisecond, cycle)
	testkit.HeatUntil(func() bool { return taken > 0 && refused.Load() > 0 }, cycle)
	for _, stop := range stops {
		stop()
	}
	testkit.Equal(t, "what Close took", taken, counted.Load())
}

func TestEachAddIsTakenOrRefused(t *testing.T) {
	usertest.InEachMode(t, func() {
		testkit.SetProcs(t, 2)
		checkEachAddIsTakenOrRefused(t, 1, func() {})
		testkit.SetProcs(t, 8) // the system then stops threads in the middle of an add
		checkEachAddIsTakenOrRefused(t, 3, func() {})
	})
}

func TestEachAddIsTakenOrRefusedWhileTheModeChanges(t *testing.T) {
	defer users.SetMode(users.Locked)
	testkit.SetProcs(t, 4)
	next := users.Locked
	checkEachAddIsTakenOrRefused(t, 2, func() {
		users.SetMode(next)
		next = users.Locked + users.Plain - next
	})
}

func TestCellsFollowGOMAXPROCS(t *testing.T) {
	usertest.InEachMode(t, func() {
		testkit.SetProcs(t, 1)
		var cells users.Cells
		cells.Open()
		rows := cells.Opened().Rows()
		runtime.GOMAXPROCS(rows + 1)
		testkit.Equal(t, "the old cells are enough", cells.AreEnough(), false)
		cells.Close()
		cells.Open()
		testkit.Equal(t, "the new cells are enough", cells.AreEnough(), true)
	})
}
