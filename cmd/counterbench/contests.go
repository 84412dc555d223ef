package main

import "github.com/atomiccounter/atomiccounter/internal/dev/benchkit"

// A contest is one operation, done several ways. The first way is ours.
type contest struct {
	operation string
	entrants  []benchkit.Entrant
}

var counterContests = []contest{
	{"Add", benchkit.Add},
	{"Read", benchkit.Read},
}

// No workload here does anything between its calls, which is where we gain most.
var otherContests = []contest{
	{"Float64.Add", benchkit.FloatAdd},
	{"Max.Observe, rising", benchkit.RisingMax},
	{"InFlight.Inc and Dec", benchkit.InFlight},
	{"Histogram.Observe", benchkit.Observe(benchkit.UsualBounds)},
	{"Quota.TryAcquire and Release", benchkit.Acquire(benchkit.QuotaLimit, 0)},
	{"Approx.Add", benchkit.ApproxAdd},
	{"Map.Add, 64 keys", benchkit.MapAdd(64)},
	{"Stack.Push and Pop", benchkit.PushPop[int64](0)},
	{"Queue.Push and Pop", benchkit.SendReceive},
	{"Mutex.Lock and Unlock", benchkit.LockUnlock},
}
