package otelcounter_test

import (
	"runtime"
	"strconv"
	"testing"
	"weak"

	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/metric/noop"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/otelcounter"
	"github.com/atomiccounter/atomiccounter/striped"
)

func TestFlushedKeysReachEachReader(t *testing.T) {
	s, v, m := newSite(t), striped.NewVec[int](5, newTenant), new(striped.Map[string])
	s.must(otelcounter.Field(s.meter, v, countOf, opts{Name: "counts", Counter: true}, byTens))
	s.must(otelcounter.Map(s.meter, m, opts{Name: "map", Counter: true}, []string{"key"}, itself))
	for i := range s.producers {
		s.must(nil, otelcounter.HistogramField(&s.producers[i], v, histogramOf, opts{Name: "histograms"}, byTens))
		s.must(nil, otelcounter.HistogramField(&s.producers[i], v, sketchOf, opts{Name: "sketches"}, byTens))
	}
	for job := range 60 {
		v.Get(job).use(100)
		v.Delete(job)
		m.Add(strconv.Itoa(job%3), 100)
		m.Delete(strconv.Itoa(job % 3))
		if job%15 == 0 {
			s.backends[0].collect() // the other reader's first collection comes after them all
		}
	}
	for name, want := range map[string]float64{"counts": 6000, "map": 6000, "histograms": 60, "sketches": 60} {
		s.counted(name, want)
	}
	testkit.Equal(t, "the points of a later collection", len(s.backends[0].last), 0)
}

func TestVecThatIsAddedAgainCountsADeletedKeyOnce(t *testing.T) {
	var p otelcounter.Producer
	v := striped.NewVec[int](2, histogramWith(0, 1).New)
	for range 2 {
		p.Remove(v)
		testkit.Equal(t, "the error", otelcounter.HistogramVec(&p, v, opts{Name: "h"}, byTens), nil)
		v.Get(0).Observe(1)
		v.Delete(0)
	}
	testkit.Equal(t, "the points", counts(t, &p), "[2]")
	runtime.GC() // the first feed is garbage now
	v.Get(0).Observe(1)
	v.Delete(0)
	testkit.Equal(t, "the next points", counts(t, &p), "[3]")
}

// checkDeletedKeysAreFreed needs a meter whose readers are all in collect.
func checkDeletedKeysAreFreed(t *testing.T, meter metric.Meter, collect func()) {
	v := striped.NewVec[int](1, newTenant)
	registration, err := otelcounter.Field(meter, v, countOf, opts{Name: "freed", Counter: true}, byTens)
	testkit.Equal(t, "the error", err, nil)
	deleteOne := func() weak.Pointer[tenant] {
		v.Get(0).use(1)
		return weak.Make(v.Delete(0))
	}
	isFreed := func(p weak.Pointer[tenant]) bool {
		runtime.GC()
		return p.Value() == nil
	}
	deleted := deleteOne()
	testkit.Equal(t, "freed before a collection", isFreed(deleted), false)
	collect()
	testkit.Equal(t, "freed once each reader has it", isFreed(deleted), true)

	v.Get(0).use(1)
	collect()
	deleted = deleteOne()
	testkit.Equal(t, "Unregister", registration.Unregister(), nil)
	testkit.Equal(t, "freed by Unregister", isFreed(deleted), true)
	testkit.Equal(t, "freed after Unregister", isFreed(deleteOne()), true)
	runtime.KeepAlive(registration)
}

func TestDeletedKeysAreFreed(t *testing.T) {
	s := newSite(t)
	checkDeletedKeysAreFreed(t, s.meter, s.collect)
}

func TestMeterThatNeverCollectsHoldsNoKey(t *testing.T) {
	v := striped.NewVec[int](1, newTenant)
	registration, err := otelcounter.Field(noop.Meter{}, v, countOf, opts{Name: "off", Counter: true}, byTens)
	testkit.Equal(t, "the error", err, nil)
	v.Get(0).use(1)
	deleted := weak.Make(v.Delete(0))
	runtime.GC()
	testkit.Equal(t, "the deleted metric", deleted.Value(), nil)
	testkit.Equal(t, "Unregister", registration.Unregister(), nil)
}

func TestEachFieldOfAVecThatIsAddedAgainCountsADeletedKey(t *testing.T) {
	type pair [2]*striped.Histogram
	var p otelcounter.Producer
	v := striped.NewVec[int](1, func() *pair { return &pair{histogramWith(0, 1), histogramWith(0, 1)} })
	for i := range 2 {
		p.Remove(v)
		field := func(both *pair) *striped.Histogram { return both[i] }
		testkit.Equal(t, "the error", otelcounter.HistogramField(&p, v, field, opts{Name: "h"}, byTens), nil)
		v.Get(0)[i].Observe(1)
	}
	v.Delete(0)
	testkit.Equal(t, "the points", counts(t, &p), "[2]")
}
