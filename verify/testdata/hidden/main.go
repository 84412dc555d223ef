// Hidden has a data race across each operation that must not hide it.
package main

import (
	"os"
	"runtime"
	"time"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/mutex"
	"github.com/atomiccounter/atomiccounter/striped"
)

var (
	shared    int
	counter   atomiccounter.Int64
	sum       striped.Float64
	peak      striped.Max
	sketch    striped.Sketch
	histogram *striped.Histogram
)

// publish uses a metric as if its writes ordered memory, after warmUps other writes.
func publish(warmUps int64, write func(n int64), read func() int64) {
	runtime.GOMAXPROCS(1)
	for n := range warmUps { // the first write, and the one that takes cells, do synchronise
		write(n + 1)
	}
	before := read()
	go func() {
		shared = 1
		write(warmUps + 1)
	}()
	for read() == before {
		runtime.Gosched()
	}
	shared = 2
}

func main() {
	warmUps := map[string]int64{"cold": 1, "hot": 5000}[os.Args[2]]
	switch os.Args[1] {
	case "Int64":
		publish(warmUps, counter.Add, counter.Read)
	case "Float64":
		publish(warmUps, func(int64) { sum.Add(1) }, func() int64 { return int64(sum.Read()) })
	case "Max":
		publish(warmUps, peak.Observe, func() int64 { v, _ := peak.Read(); return v })
	case "Histogram":
		histogram, _ = striped.NewHistogram([]float64{1})
		publish(warmUps, func(int64) { histogram.Observe(1) }, func() int64 { return int64(histogram.Read().Count) })
	case "Sketch":
		publish(warmUps, func(int64) { sketch.Observe(1) }, func() int64 { return int64(sketch.Read().Count) })
	case "Local":
		publish(warmUps, counter.Local().Add, counter.Read)
	case "SharedLocal":
		local := counter.Local()
		go local.Inc()
		time.Sleep(100 * time.Millisecond)
		local.Inc()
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
