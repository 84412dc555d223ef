// Looping collects garbage while a goroutine does nothing but add. Without asynchronous
// preemption, only the assembly's own poll can stop that goroutine.
package main

import (
	"runtime"

	"github.com/atomiccounter/atomiccounter"
)

func main() {
	runtime.GOMAXPROCS(2)
	var c atomiccounter.Int64
	go func() {
		for {
			c.Inc()
		}
	}()
	for c.Read() < 1_000_000 {
		runtime.Gosched()
	}
	runtime.GC()
}
