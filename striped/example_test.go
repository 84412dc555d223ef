package striped_test

import (
	"expvar"
	"fmt"
	"log"
	"maps"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/striped"
)

// Routes are known at start-up, so a plain map that is only read holds a
// histogram for each.
func Example_latencyByRoute() {
	latency := map[string]*striped.Histogram{}
	for _, route := range []string{"GET /users", "POST /orders"} {
		h, err := striped.NewHistogram(striped.ExponentialBounds(0.001, 2, 12))
		if err != nil {
			log.Fatal(err)
		}
		latency[route] = h
	}
	served := func(route string, took time.Duration) { latency[route].Observe(took.Seconds()) }

	served("GET /users", 3*time.Millisecond)
	served("POST /orders", 40*time.Millisecond)
	served("POST /orders", 50*time.Millisecond)

	for _, route := range slices.Sorted(maps.Keys(latency)) {
		s := latency[route].Read()
		fmt.Printf("%s: %d, median about %.3f s\n", route, s.Count, s.Quantile(0.5))
	}
	// Output:
	// GET /users: 1, median about 0.003 s
	// POST /orders: 2, median about 0.048 s
}

// Every type is an expvar.Var, and appears at /debug/vars once it is published.
func Example_expvar() {
	var hits atomiccounter.Int64
	byTenant := striped.NewMap[string](1000)
	expvar.Publish("hits", &hits)
	expvar.Publish("by_tenant", byTenant)

	hits.Inc()
	byTenant.Add("ada", 2)
	fmt.Println(expvar.Get("hits"), expvar.Get("by_tenant"))
	// Output: 1 {"ada":2}
}

func ExampleFloat64() {
	var cost striped.Float64
	cost.Add(0.25)
	cost.Add(1.5)
	fmt.Println(cost.Swap(0), cost.Read())
	// Output: 1.75 0
}

func ExampleMax() {
	var largestBody striped.Max
	largestBody.Observe(512)
	largestBody.Observe(80)
	fmt.Println(largestBody.Drain())
	fmt.Println(largestBody.Read())
	// Output:
	// 512 true
	// 0 false
}

func ExampleMin() {
	var lowestBalance striped.Min
	lowestBalance.Observe(20)
	lowestBalance.Observe(-5)
	fmt.Println(lowestBalance.Read())
	// Output: -5 true
}

// A shutdown refuses new requests, and waits for those that have begun.
func ExampleInFlight() {
	var requests striped.InFlight
	var closing atomic.Bool
	serve := func() string {
		requests.Inc()
		defer requests.Dec()
		if closing.Load() {
			return "refused"
		}
		return "served"
	}

	fmt.Println(serve())
	closing.Store(true)
	for requests.Read() > 0 {
		runtime.Gosched()
	}
	fmt.Println(serve())
	// Output:
	// served
	// refused
}

func ExampleHistogram() {
	sizes, err := striped.NewHistogram([]float64{100, 1000})
	if err != nil {
		log.Fatal(err)
	}
	sizes.Observe(100)
	sizes.Observe(5000)
	fmt.Println(sizes.Read())
	// Output: {"bounds":[100,1000],"buckets":[1,0,1],"count":2,"sum":5100}
}

func ExampleSnapshot() {
	s := striped.Snapshot{Bounds: []float64{10, 20}, Buckets: []uint64{2, 2, 0}, Count: 4, Sum: 44}
	fmt.Println(s.Mean(), s.Quantile(0.75))
	// Output: 11 15
}

func ExampleQuota() {
	buffers := striped.NewQuota(1000)
	fmt.Println(buffers.TryAcquire(800), buffers.TryAcquire(300))
	buffers.Release(800)
	fmt.Println(buffers.TryAcquire(300), buffers.Used())
	// Output:
	// true false
	// true 300
}

func ExampleApprox() {
	written := striped.NewApprox(64)
	for range 10_000 {
		written.Add(1)
	}
	fmt.Println(written.Read(), written.Read()-written.ReadApprox() <= written.MaxError())
	// Output: 10000 true
}

func ExampleMap() {
	byTenant := striped.NewMap[string](2)
	for _, tenant := range []string{"ada", "bob", "ada", "eve"} {
		byTenant.Add(tenant, 1)
	}
	fmt.Println(maps.Collect(byTenant.All()), byTenant.Overflow())
	// Output: map[ada:2 bob:1] 1
}
