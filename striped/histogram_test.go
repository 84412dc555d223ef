package striped_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/striped"
)

var inf, nan = math.Inf(1), math.NaN()

func newHistogram(bounds ...float64) *striped.Histogram { return striped.MustHistogram(bounds) }

func equalSlices[T comparable](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func TestHistogramMatchesModel(t *testing.T) {
	testkit.SkipUnderRace(t)
	bounds := []float64{-5, 0, 1, 10}
	h := newHistogram(bounds...)
	want := striped.Snapshot{Buckets: make([]uint64, 5)}
	compareColdAndHot(t, h, func(random *rand.Rand) {
		v := float64(random.IntN(50)-20) / 2
		h.Observe(v)
		want.Buckets[sort.SearchFloat64s(bounds, v)]++
		want.Count++
		want.Sum += v

		drain, got := random.IntN(20) == 0, h.Read()
		if drain {
			got = h.Drain()
		}
		equalSlices(t, "Bounds", got.Bounds, bounds...)
		equalSlices(t, "Buckets", got.Buckets, want.Buckets...)
		testkit.Equal(t, "Count", got.Count, want.Count)
		testkit.Equal(t, "Sum", got.Sum, want.Sum)
		if drain {
			want = striped.Snapshot{Buckets: make([]uint64, 5)}
		}
	})
}

// Every bound, and its neighbours on both sides, against a plain search.
func TestBucketsMatchASearch(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	edges := []float64{-math.MaxFloat64, -math.SmallestNonzeroFloat64, 0, math.SmallestNonzeroFloat64, math.MaxFloat64}
	shapes := [][]float64{
		{}, {0}, {math.Copysign(0, -1)}, {1}, {-3, -2, -1}, edges,
		striped.LinearBounds(0, 1, 160), striped.LinearBounds(-2000, 1, 4095), striped.LinearBounds(1e15, 1, 9),
		striped.ExponentialBounds(1e-9, 1.01, 4095),
	}
	for range 200 {
		bounds := make([]float64, 1+random.IntN(40))
		for i := range bounds {
			bounds[i] = pick(random, random.NormFloat64(), random.ExpFloat64(), math.Ldexp(random.Float64(), random.IntN(2000)-1000))
		}
		slices.Sort(bounds)
		shapes = append(shapes, slices.Compact(bounds))
	}
	for _, bounds := range shapes {
		h, want := newHistogram(append(bounds, inf)...), make([]uint64, len(bounds)+1)
		for i, near := range slices.Concat(bounds, edges, []float64{nan, -nan, math.Copysign(0, -1), random.NormFloat64()}) {
			for _, v := range []float64{math.Nextafter(near, -inf), near, math.Nextafter(near, inf)} {
				for range 1 + i%3 { // unequal counts, so that errors cannot cancel
					h.Observe(v)
					want[sort.SearchFloat64s(bounds, v)]++
				}
			}
		}
		if got := h.Read().Buckets; !slices.Equal(got, want) {
			t.Fatalf("bounds %v: Buckets = %v, want %v", bounds, got, want)
		}
	}
}

func TestSnapshotsAreConsistentAndDrainsWhole(t *testing.T) {
	h := newHistogram(1, 2, 3)
	var drained atomic.Uint64
	check := func(s striped.Snapshot) uint64 {
		var count, sum uint64
		for i, n := range s.Buckets {
			count, sum = count+n, sum+n*uint64(i+1)
		}
		if s.Count != count || s.Sum != float64(sum) {
			t.Errorf("%+v does not add up", s)
		}
		return s.Count
	}
	writes := whileDraining(t, h, func(round int) { h.Observe(float64(1 + round%4)) }, func() {
		check(h.Read())
		drained.Add(check(h.Drain()))
	})
	testkit.Equal(t, "observations drained", drained.Load(), uint64(writes))
}

func TestHistogramSharesNoSlice(t *testing.T) {
	bounds := []float64{1, 2}
	h := newHistogram(bounds...)
	bounds[0], h.Read().Bounds[1], h.Read().Buckets[0] = 9, 9, 9
	h.Observe(1.5)
	equalSlices(t, "Bounds", h.Read().Bounds, 1, 2)
	equalSlices(t, "Buckets", h.Read().Buckets, 0, 1, 0)
}

func TestBadBounds(t *testing.T) {
	for want, bounds := range map[string][]float64{
		"at least 1":        nil,
		"index 2 is 2,":     {1, 3, 2},
		"index 1 is 1,":     {1, 1},
		"index 1 is NaN":    {1, nan},
		"index 0 is -Inf":   {-inf, 1},
		"index 2 is +Inf":   {1, inf, inf},
		"the limit is 4096": append(striped.LinearBounds(0, 1, 4096), 5000),
	} {
		if h, err := striped.NewHistogram(bounds); h != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
	testkit.Equal(t, "buckets at the limit", len(newHistogram(striped.LinearBounds(0, 1, 4096)...).Read().Buckets), 4097)
}

func TestBoundsHelpers(t *testing.T) {
	equalSlices(t, "LinearBounds", striped.LinearBounds(-1, 0.5, 4), -1, -0.5, 0, 0.5)
	equalSlices(t, "ExponentialBounds", striped.ExponentialBounds(0.25, 4, 3), 0.25, 1, 4)
	equalSlices(t, "tenths", striped.LinearBounds(-0.3, 0.1, 7), -0.3, -0.2, -0.1, 0, 0.1, 0.2, 0.3)
	equalSlices(t, "thirds", striped.LinearBounds(0, 1.0/3, 4), 0, 1.0/3, 2.0/3, 1)
	equalSlices(t, "a factor of 1.1", striped.ExponentialBounds(0.1, 1.1, 4), 0.1, 0.11, 0.121, 0.1331)
	equalSlices(t, "past the largest float", striped.ExponentialBounds(1e300, 1e300, 3), 1e300, inf, inf)
	for i, bound := range striped.ExponentialBounds(1e-300, 10, 600) {
		want, _ := strconv.ParseFloat(fmt.Sprint("1e", i-300), 64)
		testkit.Equal(t, "a power of ten", bound, want)
	}
	for i, bound := range striped.ExponentialBounds(math.SmallestNonzeroFloat64, 2, 2098) {
		testkit.Equal(t, "a power of two", bound, math.Ldexp(1, i-1074))
	}
	for i, bound := range striped.LinearBounds(0, 0x1p-70, 100) {
		testkit.Equal(t, "a multiple of a power of two", bound, float64(i)*0x1p-70)
	}
}

func TestQuantileAndMean(t *testing.T) {
	s := striped.Snapshot{Bounds: []float64{10, 20, 40}, Buckets: []uint64{2, 0, 4, 2}, Count: 8, Sum: 200}
	for q, want := range map[float64]float64{-1: -inf, 0: 0, 0.125: 5, 0.25: 10, 0.5: 30, 0.75: 40, 1: 40, 2: inf} {
		testkit.Equal(t, "Quantile", s.Quantile(q), want)
	}
	testkit.Equal(t, "Mean", s.Mean(), 25)

	for count := range uint64(100) {
		exact := striped.Snapshot{Bounds: []float64{1, 1000, 2000}, Buckets: []uint64{count + 1, 0, 99 - count, 0}, Count: 100}
		q, _ := strconv.ParseFloat(fmt.Sprint(count+1, "e-2"), 64)
		testkit.Equal(t, fmt.Sprint("Quantile at a bound's share of ", q), exact.Quantile(q), 1)
	}

	negative := striped.Snapshot{Bounds: []float64{-4, 4}, Buckets: []uint64{2, 2, 0}, Count: 4}
	testkit.Equal(t, "Quantile in a negative first bucket", negative.Quantile(0.25), -4)
	testkit.Equal(t, "Quantile across zero", negative.Quantile(0.75), 0)

	empty := newHistogram(1).Read()
	for _, got := range []float64{empty.Quantile(0.5), empty.Mean(), striped.Snapshot{}.Quantile(1), s.Quantile(nan)} {
		testkit.Equal(t, "IsNaN", math.IsNaN(got), true)
	}
}

// The cells hold 8 observations between them, and a Drain takes all or none.
func TestReadDoesNotStraddleADrain(t *testing.T) {
	testkit.SetProcs(t, 8)
	h := newHistogram(striped.LinearBounds(0, 1, 1000)...)
	testkit.Heat(h, func() { h.Observe(1) })
	h.Drain()
	testkit.For(t, raceTime, func() {
		testkit.Parallel(8, func(int) { h.Observe(1) })
		testkit.Parallel(4, func(i int) {
			if n := []func() striped.Snapshot{h.Read, h.Drain}[i%2]().Count; n != 0 && n != 8 {
				t.Errorf("Count = %d, want 0 or 8", n)
			}
		})
	})
}

func TestSnapshotMerge(t *testing.T) {
	first := newHistogram(1, 2)
	second := first.New()
	first.ObserveN(2, 3)
	second.ObserveN(5, 2)
	second.ObserveN(inf, 0)
	var total striped.Snapshot
	for _, s := range []striped.Snapshot{first.Read(), {}, second.Read()} {
		var err error
		total, err = total.Merge(s)
		testkit.Equal(t, "the error", err, nil)
	}
	testkit.Equal(t, "the total", total.String(), `{"bounds":[1,2],"buckets":[0,3,2],"count":5,"sum":16}`)
	if _, err := total.Merge(newHistogram(1, 3).Read()); err == nil {
		t.Error("snapshots with different bounds merged")
	}
}
