package striped_test

import (
	"bytes"
	"context"
	"expvar"
	"fmt"
	"log"
	"maps"
	"os"
	"time"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/striped"
)

// A Vec of sketches gives percentiles by label, with no buckets to choose.
func Example_latencyByRoute() {
	latency := striped.NewVec[string, striped.Sketch](100, nil)
	served := func(route string, took time.Duration) { latency.Get(route).Observe(took.Seconds()) }

	served("POST /orders", 40*time.Millisecond)
	served("POST /orders", 50*time.Millisecond)
	served("POST /orders", 3*time.Second)

	orders := latency.Get("POST /orders").Read()
	fmt.Printf("%d orders, median %.3f s, slowest %v s\n", orders.Count, orders.Quantile(0.5), orders.Max)
	// Output: 3 orders, median 0.050 s, slowest 3 s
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

func ExampleInFlight() {
	var requests striped.InFlight
	serve := func() {
		requests.Inc()
		defer requests.Dec()
		fmt.Println("in flight:", requests.Read())
	}

	serve()
	fmt.Println("afterwards:", requests.Read())
	// Output:
	// in flight: 1
	// afterwards: 0
}

// A shutdown refuses new requests, and waits for those that have begun.
func ExampleGate() {
	var requests striped.Gate
	serve := func() {
		if !requests.Enter() {
			fmt.Println("refused")
			return
		}
		go func() {
			defer requests.Leave()
			fmt.Println("served")
		}()
	}

	serve()
	requests.Close()
	err := requests.Wait(context.Background())
	fmt.Println("stopped, with error", err)
	serve()
	// Output:
	// served
	// stopped, with error <nil>
	// refused
}

// Goroutines batch their log lines without sharing a lock, and a flush writes each batch.
func ExampleShards() {
	var batches striped.Shards[bytes.Buffer]
	logLine := func(line string) {
		batches.Do(func(batch *bytes.Buffer) { batch.WriteString(line) })
	}
	flush := func() { // call it from a ticker
		for batch := range batches.All() {
			batch.WriteTo(os.Stdout)
		}
	}

	logLine("started\n")
	logLine("listening\n")
	flush()
	// Unordered output:
	// started
	// listening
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

// A key is idle if its total has not changed between two sweeps.
func ExampleMap_idleKeys() {
	visits := striped.NewMap[string](10_000)
	var atLastSweep map[string]int64
	sweep := func() { // call it from a ticker
		now := maps.Collect(visits.All())
		for key, total := range now {
			if last, ok := atLastSweep[key]; ok && last == total {
				fmt.Println(key, "ended at", visits.Delete(key)) // with any add that has just come
				delete(now, key)
			}
		}
		atLastSweep = now
	}

	visits.Add("ada", 2)
	visits.Add("bob", 3)
	sweep()
	visits.Add("ada", 1)
	sweep()
	fmt.Println(visits)
	// Output:
	// bob ended at 3
	// {"ada":3}
}

// One lookup serves all of a tenant's metrics.
func ExampleVec() {
	type usage struct {
		Requests    atomiccounter.Int64
		LargestBody striped.Max
	}
	tenants := striped.NewVec[string, usage](50_000, nil)

	ada := tenants.Get("ada")
	ada.Requests.Inc()
	ada.LargestBody.Observe(512)
	fmt.Println(tenants)
	// Output: {"ada":{"Requests":1,"LargestBody":512}}
}

func ExampleHistogram_New() {
	sizes := striped.NewVec[string](100, striped.MustHistogram([]float64{100, 1000}).New)
	sizes.Get("upload").ObserveN(500, 3)
	fmt.Println(sizes)
	// Output: {"upload":{"bounds":[100,1000],"buckets":[0,3,0],"count":3,"sum":1500}}
}

func ExampleSketch() {
	var seconds striped.Sketch
	for i := range 1000 {
		seconds.Observe(float64(i + 1))
	}
	fmt.Printf("%.0f\n", seconds.Read().Quantile(0.99))
	// Output: 991
}

// Snapshots from several sketches, or processes, merge into one.
func ExampleSketchSnapshot() {
	east, west := striped.NewSketch(0.01), striped.NewSketch(0.05)
	east.Observe(1)
	west.Observe(8)
	all := east.Drain().Merge(west.Drain())
	fmt.Println(all.Count, all.Mean(), all.Min, all.Max)
	// Output: 2 4.5 1 8
}

func ExampleSketchBucket() {
	sizes := striped.NewSketch(0.5) // a bucket for each power of two
	sizes.ObserveN(3, 10)
	s := sizes.Read()
	for _, bucket := range s.Positive {
		fmt.Printf("(%v, %v]: %d\n", s.Bound(bucket.Index-1), s.Bound(bucket.Index), bucket.Count)
	}
	// Output: (2, 4]: 10
}

func ExampleQuota_Acquire() {
	uploads := striped.NewQuota(1)
	fmt.Println(uploads.Acquire(context.Background(), 1))

	// The only unit is taken, so this waits until its context ends.
	ctx, cancel := context.WithCancel(context.Background())
	go cancel()
	fmt.Println(uploads.Acquire(ctx, 1))
	// Output:
	// <nil>
	// context canceled
}

func ExampleWindow() {
	var latency striped.Window // the last minute, within 1.1%
	for ms := 1.0; ms <= 100; ms++ {
		latency.Observe(ms)
	}
	recent := latency.Read()
	fmt.Printf("p99 is about %.0f ms, and the slowest took %.0f\n", recent.Quantile(0.99), recent.Max)
	// Output: p99 is about 100 ms, and the slowest took 100
}

// Each tenant has a limit of its own, and those past the first share the overflow's.
func Example_tenants() {
	slots := striped.NewVec[string](1, func() *striped.Quota { return striped.NewQuota(10) })
	ada := slots.Get("ada")
	fmt.Println(ada == slots.Overflow(), slots.Get("bob") == slots.Overflow())

	ada.TryAcquire(3)
	slots.Delete("ada")
	fmt.Println(ada.Used(), slots.Get("ada").Used())
	ada.Release(3) // to the Quota that they came from
	// Output:
	// false true
	// 3 0
}
