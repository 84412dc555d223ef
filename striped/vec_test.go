package striped_test

import (
	"maps"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/striped"
)

func TestVecMatchesModel(t *testing.T) {
	const maxKeys = 50
	v, want := striped.NewVec[float64, striped.Max](maxKeys, nil), map[float64]*striped.Max{}
	compareWithModel(t, func(random *rand.Rand) {
		key := pick(random, float64(random.IntN(100)), float64(random.IntN(100)), nan)
		switch _, present := want[key]; {
		case random.IntN(3) == 0:
			testkit.Equal(t, "Delete", v.Delete(key), want[key])
			delete(want, key)
		case present:
			testkit.Equal(t, "Get", v.Get(key), want[key])
		case key != key || len(want) == maxKeys:
			testkit.Equal(t, "Get of a key with no room", v.Get(key), v.Overflow())
		default:
			want[key] = v.Get(key)
			_, used := want[key].Read()
			testkit.Equal(t, "a new key's metric is used", used, false)
			want[key].Observe(1)
		}
		found, ok := v.Lookup(key)
		testkit.Equal(t, "Lookup", found, want[key])
		testkit.Equal(t, "Lookup's ok", ok, want[key] != nil)
		testkit.Equal(t, "Len", v.Len(), len(want))
	})
	testkit.Equal(t, "All matches", maps.Equal(maps.Collect(v.All()), want), true)
}

func TestRacingGetsShareOneMetric(t *testing.T) {
	testkit.SetProcs(t, 4)
	var v striped.Vec[int, atomiccounter.Int64]
	testkit.Parallel(4, func(int) {
		for key := range 20_000 {
			v.Get(key).Inc()
		}
	})
	for _, c := range v.All() {
		testkit.Equal(t, "a count", c.Read(), 4)
	}
	testkit.Equal(t, "Len", v.Len(), 20_000)
}

func TestFlusherLosesNothing(t *testing.T) {
	v := striped.NewVec[int, atomiccounter.Int64](3, nil)
	var flushed atomic.Int64
	writes := whileDraining(t, v.Get(0), func(round int) { v.Get(round % 5).Inc() }, func() {
		for _, c := range v.All() {
			flushed.Add(c.Swap(0))
		}
		flushed.Add(v.Overflow().Swap(0))
	})
	testkit.Equal(t, "adds flushed", flushed.Load(), writes)
}

func TestNewMetricMayPanicOrUseTheVec(t *testing.T) {
	var v *striped.Vec[int, striped.Max]
	var next func()
	v = striped.NewVec[int](2, func() *striped.Max {
		if step := next; step != nil {
			next = nil
			step()
		}
		return new(striped.Max)
	})
	next = func() { panic("no metric") }
	testkit.Panics(t, "no metric", func() { v.Get(1) })
	testkit.Equal(t, "Len", v.Len(), 0)

	var inner *striped.Max
	next = func() { inner = v.Get(1) }
	outer := v.Get(1)
	testkit.Equal(t, "the outer Get", outer, inner)
	next = func() { v.Get(3) }
	outer = v.Get(2)
	testkit.Equal(t, "a Get whose room was taken", outer, v.Overflow())
}

func TestVecString(t *testing.T) {
	counts := striped.NewVec[any, atomiccounter.Int64](3, nil)
	counts.Overflow()
	for _, key := range []any{1, "1", "<b>"} {
		counts.Get(key).Add(2)
	}
	testkit.Equal(t, "counts", counts.String(), `{"1":4,"\u003cb\u003e":2}`)
	counts.Get("one too many").Inc()
	testkit.Equal(t, "with overflow", counts.String(), `{"(overflow)":1,"1":4,"\u003cb\u003e":2}`)

	var peaks striped.Vec[any, striped.Max]
	peaks.Get(1).Observe(5)
	peaks.Get("1").Observe(3)
	testkit.Equal(t, "peaks", peaks.String(), `{"1":5}`)

	var structs striped.Vec[any, struct{ N atomiccounter.Int64 }]
	structs.Get(1)
	structs.Get("1")
	testkit.Equal(t, "structs", structs.String(), `{"1":[{"N":0},{"N":0}]}`)

	var misused striped.Vec[int, striped.Histogram]
	misused.Get(1)
	testkit.Equal(t, "misused", misused.String(), `{"1":{"error":"striped: a Histogram must be made by NewHistogram"}}`)
}
