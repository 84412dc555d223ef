package bench

import (
	"fmt"
	"testing"

	"github.com/puzpuzpuz/xsync/v4"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
	"github.com/atomiccounter/atomiccounter/striped"
)

type reply struct {
	method, route string
	code          int
}

func replies(count int) []reply {
	var keys []reply
	for i, route := range benchkit.Routes(count) {
		keys = append(keys, reply{[]string{"GET", "POST"}[i%2], route, 200 + i%3})
	}
	return keys
}

func countingByKey[K comparable](keys []K) []impl {
	size := len(keys)
	warmed := func(run loop) loop { return warm(min(200*size, 4_000_000), run) }
	return []impl{
		{"ours", func() loop {
			v := new(striped.Vec[K, atomiccounter.Int64])
			return warmed(func(n int) { benchkit.Scatter(n, size, seed(), func(i int) { v.Get(keys[i]).Inc() }) })
		}},
		{"ours-map", func() loop {
			m := new(striped.Map[K])
			return warmed(func(n int) { benchkit.Scatter(n, size, seed(), func(i int) { m.Add(keys[i], 1) }) })
		}},
		{"xsync", func() loop {
			m := xsync.NewMap[K, *xsync.Counter]()
			for _, key := range keys {
				m.Store(key, xsync.NewCounter())
			}
			return func(n int) { benchkit.Scatter(n, size, seed(), func(i int) { c, _ := m.Load(keys[i]); c.Inc() }) }
		}},
	}
}

func BenchmarkVec(b *testing.B) {
	for _, goroutines := range []int{1, 16} {
		row := func(kind string, size int) string {
			return fmt.Sprintf("%s/keys=%d/goroutines=%d", kind, size, goroutines)
		}
		compare(b, row("struct", 64), goroutines, countingByKey(replies(64))...)
		compare(b, row("string", 64), goroutines, countingByKey(benchkit.Routes(64))...)
		compare(b, row("string", 100_000), goroutines, countingByKey(benchkit.Routes(100_000))...)
	}
	compareAt(b, 64, "struct/keys=700/goroutines=2000/procs=64", 2000, countingByKey(replies(700))...)
}
