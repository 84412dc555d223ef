package promfast

import (
	"time"

	"github.com/atomiccounter/atomiccounter/internal/cell"
)

// Writes take the time from cell.Clock, which reads only the monotonic clock, at half the cost of time.Now.

func secondsSince(start time.Duration) float64 { return (cell.Clock() - start).Seconds() }

// wallTime returns the time of day at which cell.Clock returned then. It counts back from now, and
// so follows any correction to the time of day since the program began.
func wallTime(then time.Duration) time.Time { return time.Now().Add(then - cell.Clock()) }
