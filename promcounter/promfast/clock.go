package promfast

import "time"

var epoch = time.Now()

// clock reads only the monotonic clock, at half the cost of time.Now.
func clock() time.Duration { return time.Since(epoch) }

func secondsSince(start time.Duration) float64 { return (clock() - start).Seconds() }

// wallTime returns the time of day at which clock returned then. It counts back from now, and
// so follows any correction to the time of day since the program began.
func wallTime(then time.Duration) time.Time {
	now := time.Now()
	return now.Add(then - now.Sub(epoch))
}
