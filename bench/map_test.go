package bench

import (
	"expvar"
	"fmt"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/puzpuzpuz/xsync/v4"

	"github.com/atomiccounter/atomiccounter/internal/dev/benchkit"
	"github.com/atomiccounter/atomiccounter/striped"
)

type xsyncMap struct {
	*xsync.Map[string, *xsync.Counter]
}

func newXsyncMap() xsyncMap { return xsyncMap{xsync.NewMap[string, *xsync.Counter]()} }

func (m xsyncMap) Add(key string, n int64) {
	c, ok := m.Load(key)
	if !ok {
		c, _ = m.LoadOrStore(key, xsync.NewCounter())
	}
	c.Add(n)
}

type counterVec struct{ *prometheus.CounterVec }

func newCounterVec() counterVec {
	return counterVec{prometheus.NewCounterVec(prometheus.CounterOpts{Name: "by_route_total", Help: "Requests."}, []string{"route"})}
}

func (v counterVec) Add(key string, n int64) { v.WithLabelValues(key).Add(float64(n)) }
func (v counterVec) Delete(key string)       { v.DeleteLabelValues(key) }

type keyed interface{ Add(key string, n int64) }

// Every map is called through the same interface.
var keyedImpls = []struct {
	name   string
	create func() (m keyed, delete func(key string))
}{
	{"ours", func() (keyed, func(string)) { m := new(striped.Map[string]); return m, func(k string) { m.Delete(k) } }},
	{"xsync", func() (keyed, func(string)) { m := newXsyncMap(); return m, m.Delete }},
	{"expvar", func() (keyed, func(string)) { m := new(expvar.Map); return m, m.Delete }},
	{"prometheus", func() (keyed, func(string)) { m := newCounterVec(); return m, m.Delete }},
}

func filled[M keyed](m M, keys []string) M {
	for _, key := range keys {
		m.Add(key, 1)
	}
	return m
}

func compareMaps(b *testing.B, row string, size, goroutines int, use func(m keyed, delete func(string), keys []string) loop) {
	var impls []impl
	for _, im := range keyedImpls {
		impls = append(impls, impl{im.name, func() loop {
			m, delete := im.create()
			keys := benchkit.Routes(size)
			return use(filled(m, keys), delete, keys)
		}})
	}
	compare(b, fmt.Sprintf("%s/keys=%d/goroutines=%d", row, size, goroutines), goroutines, impls...)
}

func BenchmarkMap(b *testing.B) {
	add := func(size, goroutines int) {
		impls := shared(benchkit.MapAdd(size), impl{"xsync", func() loop {
			m, keys := newXsyncMap(), benchkit.Routes(size)
			return func(n int) { benchkit.Scatter(n, size, seed(), func(i int) { m.Add(keys[i], 1) }) }
		}})
		for i, im := range impls {
			impls[i].setup = func() loop { return warm(min(200*size, 2_000_000), im.setup()) }
		}
		compare(b, fmt.Sprintf("Add/keys=%d/goroutines=%d", size, goroutines), goroutines, impls...)
	}
	for _, size := range []int{64, 100_000} {
		add(size, 1)
		add(size, 16)
	}
	add(1, 2000)
	compareMaps(b, "Delete+Add", 1000, 16, func(m keyed, delete func(string), keys []string) loop {
		return func(n int) {
			benchkit.Scatter(n, len(keys), seed(), func(i int) { delete(keys[i]); m.Add(keys[i], 1) })
		}
	})
}

func BenchmarkMapRead(b *testing.B) {
	for _, size := range []int{64, 100_000} {
		keys := benchkit.Routes(size)
		compare(b, fmt.Sprint("Read/keys=", size), 1,
			impl{"ours", func() loop {
				m := filled(new(striped.Map[string]), keys)
				return func(n int) { benchkit.Scatter(n, size, seed(), func(i int) { m.Read(keys[i]) }) }
			}},
			impl{"xsync", func() loop {
				m := filled(newXsyncMap(), keys)
				return func(n int) { benchkit.Scatter(n, size, seed(), func(i int) { c, _ := m.Load(keys[i]); c.Value() }) }
			}},
		)
		compare(b, fmt.Sprint("All/keys=", size), 1,
			timing("ours", func() func() {
				m := filled(new(striped.Map[string]), keys)
				return func() { m.All()(func(string, int64) bool { return true }) }
			}),
			timing("xsync", func() func() {
				m := filled(newXsyncMap(), keys)
				return func() { m.Range(func(_ string, c *xsync.Counter) bool { return c.Value() > 0 }) }
			}),
		)
	}
}

func BenchmarkMapBytes(b *testing.B) {
	keys := benchkit.Routes(100_000)
	for _, procs := range []int{2, 64} {
		for _, im := range keyedImpls {
			footprint(b, procs, "key/impl="+im.name, len(keys), func(int) any {
				m, _ := im.create()
				return filled(m, keys)
			})
		}
	}
}

// BenchmarkMapAll times uses of All that stop early.
func BenchmarkMapAll(b *testing.B) {
	for _, size := range sizes(1000, 1_000_000) {
		compare(b, fmt.Sprint("first-key/keys=", size), 1, timing("ours", func() func() {
			m := filled(new(striped.Map[string]), benchkit.Routes(size))
			return func() { m.All()(func(string, int64) bool { return false }) }
		}))
	}
	const size = 100_000
	for _, rounds := range []int{0, 500} {
		compare(b, fmt.Sprint("Add+Delete/evictions=", rounds), 1, timing("ours", func() func() {
			m, next := new(striped.Map[int]), 0
			refill := func() {
				for ; m.Len() < size; next++ {
					m.Add(next, 1)
				}
			}
			refill()
			for range rounds {
				for key := range m.All() {
					m.Delete(key)
					if m.Len() == size-size/100 {
						break
					}
				}
				refill()
			}
			return func() {
				next++
				m.Add(next, 1)
				m.Delete(next)
			}
		}))
	}
}
