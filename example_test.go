package atomiccounter_test

import (
	"fmt"
	"sync"

	"github.com/atomiccounter/atomiccounter"
)

func ExampleInt64() {
	var counter atomiccounter.Int64

	var wg sync.WaitGroup
	for range 100 {
		wg.Add(1)
		go func() {
			defer wg.Done()
			counter.Inc()
		}()
	}
	wg.Wait()
	fmt.Println(counter.Read())

	counter.Set(0)
	fmt.Println(counter.Read())

	counter.Add(10)
	fmt.Println(counter.Read())
	// Output:
	// 100
	// 0
	// 10
}

func ExampleMakeInt64() {
	counter := atomiccounter.MakeInt64()
	counter.Add(10)
	fmt.Println(counter.Read())
	// Output: 10
}

// Swap reports a count for each interval, and loses nothing between them.
func ExampleInt64_Swap() {
	var bytesSent atomiccounter.Int64
	bytesSent.Add(1500)
	fmt.Println("first interval:", bytesSent.Swap(0))
	bytesSent.Add(40)
	fmt.Println("second interval:", bytesSent.Swap(0))
	// Output:
	// first interval: 1500
	// second interval: 40
}

// This is what striped.Shards does for you, but here a holder that is preempted stalls its shard's users.
func ExampleProcID() {
	var shards [64]struct {
		sync.Mutex
		events []string
		_      [128]byte // without this, neighbours would share a cache line, and gain nothing
	}
	shard := &shards[atomiccounter.ProcID()%len(shards)]
	shard.Lock() // still needed: the id is only a hint
	shard.events = append(shard.events, "started")
	shard.Unlock()
	fmt.Println(len(shard.events))
	// Output: 1
}

// A goroutine that counts in a tight loop takes a handle of its own.
func ExampleLocal() {
	var packets atomiccounter.Int64

	local := packets.Local()
	defer local.Close()
	for range 1000 {
		local.Inc()
	}
	fmt.Println(packets.Read())
	// Output: 1000
}
