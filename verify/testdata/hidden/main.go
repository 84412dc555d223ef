// Hidden has a data race across each operation that must not hide it.
package main

import (
	"os"
	"runtime"
	"time"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/mutex"
)

var (
	shared  int
	counter atomiccounter.Int64
)

func main() {
	switch os.Args[1] {
	case "Add":
		runtime.GOMAXPROCS(1)
		counter.Add(0) // the first add does synchronise
		go func() {
			shared = 1
			counter.Inc()
		}()
		for counter.Read() == 0 {
			runtime.Gosched()
		}
		shared = 2
	case "Unlock":
		var mu mutex.Mutex
		write := func() {
			mu.Lock()
			counter.Inc()
			mu.Unlock()
			shared++
		}
		counter.Add(0)
		go write()
		time.Sleep(100 * time.Millisecond)
		write()
	}
}
