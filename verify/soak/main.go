// Soak runs every type together while GOMAXPROCS moves. It fails unless the
// totals are exact, the heap stays flat and no goroutine is left.
//
// Usage, in verify/:
//
//	go run ./soak [-time 10m]
package main

import (
	"flag"
	"fmt"
	"log"
	"runtime"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/verify/workload"
)

const (
	maxLap = 2 * time.Second

	// The runtime keeps some memory for each thread that it has ever started.
	heapSlack = 1 << 20
)

func main() {
	log.SetFlags(0)
	duration := flag.Duration("time", 10*time.Minute, "how long to run")
	flag.Parse()
	if *duration <= 0 {
		log.Fatal("soak: -time must be more than zero")
	}

	goroutines := runtime.NumGoroutine()
	load := workload.New()
	includePromfast(load)
	var heap []int64
	for start := time.Now(); time.Since(start) < *duration || len(heap) == 0; {
		load.Run(min(*duration, maxLap), func() {})
		if err := load.Check(); err != nil {
			log.Fatal("soak: ", err)
		}
		heap = append(heap, testkit.LiveHeap())
		if first, now := heap[0], heap[len(heap)-1]; now > first+heapSlack {
			log.Fatalf("soak: the heap grew from %d bytes to %d", first, now)
		}
	}
	for deadline := time.Now().Add(10 * time.Second); runtime.NumGoroutine() > goroutines; runtime.Gosched() {
		if time.Now().After(deadline) {
			log.Fatalf("soak: %d goroutines are left", runtime.NumGoroutine()-goroutines)
		}
	}
	fmt.Println(load.Verdict())
	fmt.Printf("live heap: %d bytes after the first lap, %d halfway, %d at the end\n", heap[0], heap[len(heap)/2], heap[len(heap)-1])
	fmt.Println("no goroutine is left")
}
