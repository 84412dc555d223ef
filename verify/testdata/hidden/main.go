// Hidden has a data race across each operation that must not hide it.
package main

import (
	"os"
	"runtime"

	"github.com/atomiccounter/atomiccounter"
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
	}
}
