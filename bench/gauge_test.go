package bench

import (
	"fmt"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
)

func BenchmarkGauge(b *testing.B) {
	for _, work := range []struct {
		name string
		run  func(g prometheus.Gauge, n int)
	}{
		{"Inc+Dec", func(g prometheus.Gauge, n int) { benchkit.Repeat(n, func() { g.Inc(); g.Dec() }) }},
		{"Set", func(g prometheus.Gauge, n int) { benchkit.Repeat(n, func() { g.Set(1) }) }},
		{"Add", func(g prometheus.Gauge, n int) { benchkit.Repeat(n, func() { g.Add(2) }) }},
		{"Set+Inc", func(g prometheus.Gauge, n int) { benchkit.Repeat(n, func() { g.Set(1); g.Inc() }) }},
	} {
		impls := both(func(c client) loop {
			g := c.gauge(prometheus.GaugeOpts{Name: "g"})
			return warm(benchkit.HotAfter, func(n int) { work.run(g, n) })
		})
		for _, goroutines := range []int{1, 16} {
			compare(b, fmt.Sprint(work.name, "/goroutines=", goroutines), goroutines, impls...)
		}
		compareAt(b, 64, work.name+"/goroutines=2000/procs=64", 2000, impls...)
	}
}
