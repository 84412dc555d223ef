package striped_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/striped"
)

// Each gives the i-th value of a stream.
var distributions = map[string]func(random *rand.Rand, i int) float64{
	"four decades": func(r *rand.Rand, _ int) float64 { return math.Pow(10, 4*r.Float64()-3) },
	"both signs":   func(r *rand.Rand, _ int) float64 { return r.NormFloat64() },
	"few values":   func(r *rand.Rand, _ int) float64 { return pick[float64](r, 0, 0, 0, 1, 1, 1, 1, -2, 1<<32) },
	"drifting":     func(r *rand.Rand, i int) float64 { return math.Ldexp(1+r.Float64(), i/500-100) },
	"any normal": func(r *rand.Rand, _ int) float64 {
		return math.Ldexp(pick(r, 1.0, -1)*(1+r.Float64()), r.IntN(2046)-1022)
	},
	"the edges": func(r *rand.Rand, _ int) float64 {
		return pick(r, 0x1p-1022, -0x1p-1022, math.MaxFloat64, -math.MaxFloat64)
	},
}

func checkQuantiles(t *testing.T, s striped.SketchSnapshot, values []float64, relativeError float64) {
	t.Helper()
	slices.Sort(values)
	testkit.Equal(t, "Count", s.Count, uint64(len(values)))
	testkit.Equal(t, "Min", s.Min, values[0])
	testkit.Equal(t, "Max", s.Max, values[len(values)-1])
	for rank := 1; rank <= len(values); rank += 1 + len(values)/100 {
		want := values[rank-1]
		got := s.Quantile(float64(rank) / float64(len(values)))
		if !(math.Abs(got-want) <= relativeError*math.Abs(want)) || got < s.Min || got > s.Max {
			t.Fatalf("the quantile at rank %d is %v, want %v", rank, got, want)
		}
	}
}

// heatSketch leaves a sketch hot and empty.
func heatSketch(sketch *striped.Sketch) {
	testkit.Heat(sketch, func() { sketch.Observe(1) })
	sketch.Drain()
}

func TestQuantilesAreWithinTheError(t *testing.T) {
	testkit.SkipUnderRace(t)
	testkit.SetProcs(t, 2) // with few Ps, a sketch soon pays for its cells
	for name, next := range distributions {
		for _, relativeError := range []float64{0.0013539, 0.011, 0.4} {
			t.Run(fmt.Sprint(name, "/", relativeError), func(t *testing.T) {
				sketch, random := striped.NewSketch(relativeError), rand.New(rand.NewPCG(1, 2))
				check := func(count int) {
					values := make([]float64, count)
					for i := range values {
						values[i] = next(random, i)
						sketch.Observe(values[i])
					}
					s := sketch.Drain()
					checkQuantiles(t, s, values, relativeError)
					testkit.Equal(t, "reading its JSON", s.UnmarshalJSON([]byte(s.Coarsen(-10).String())), nil)
				}
				check(1)
				check(100)
				check(3000)
				heatSketch(sketch)
				check(20_000)
				check(5000)
				check(1)
			})
		}
	}
}

// A sketch that is fed by ones, across Ps, equals a new one that is fed the same
// counts at once, which go straight to its base.
func TestSketchMatchesModel(t *testing.T) {
	var sketch striped.Sketch
	counts := map[float64]uint64{}
	testkit.SetProcs(t, 2) // so that the column must grow under Churn
	heatSketch(&sketch)
	compareWithModel(t, func(random *rand.Rand) {
		v := pick(random, 0, 1, -1, 3, 1<<20, 3<<31, 0x1p-1070, inf)
		n := pick[uint64](random, 0, 1, 1, 1, 1, 1000, 1<<15-1, 1<<15)
		sketch.ObserveN(v, n)
		counts[v] += n
		if random.IntN(100) != 0 {
			return
		}
		var model striped.Sketch
		for v, n := range counts {
			model.ObserveN(v, n)
		}
		got, want := sketch.Read(), model.Read()
		if random.IntN(4) == 0 {
			got = sketch.Drain()
			clear(counts)
		}
		if math.Abs(got.Sum-want.Sum) <= 1e-12*math.Abs(want.Sum) {
			got.Sum = want.Sum
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestBoundariesBelongToTheBucketBelow(t *testing.T) {
	sketch := striped.NewSketch(0.0013539)
	var bounds striped.SketchSnapshot
	bounds.Scale = 8
	check := func() {
		for index := -600; index < 600; index++ {
			sketch.Observe(bounds.Bound(index))
			sketch.Observe(math.Nextafter(bounds.Bound(index-1), inf))
		}
		for i, bucket := range sketch.Drain().Positive {
			testkit.Equal(t, "a bucket", bucket, striped.SketchBucket{Index: i - 600, Count: 2})
		}
	}
	check()
	heatSketch(sketch)
	for range 3 { // the first round gives the cell its slots
		check()
	}
}

func TestSketchSnapshotsAreConsistentAndDrainsWhole(t *testing.T) {
	sketch := striped.NewSketch(0.5)
	var drained atomic.Uint64
	check := func(s striped.SketchSnapshot) uint64 {
		count, sum := s.Zero, 0.0
		for _, bucket := range s.Positive {
			count += bucket.Count
			sum += float64(bucket.Count) * s.Bound(bucket.Index)
		}
		if s.Count != count || s.Sum != sum {
			t.Errorf("%v does not add up", s)
		}
		if n := len(s.Positive); n > 0 {
			highest := s.Positive[n-1].Index
			if s.Max > s.Bound(highest) || s.Max <= s.Bound(highest-1) || s.Min > s.Max {
				t.Errorf("%v has extremes outside its buckets", s)
			}
		}
		return s.Count
	}
	values := []float64{0, 2, 8, 1 << 33, 1 << 32} // two of them want one slot
	writes := whileDraining(t, sketch, func(round int) { sketch.Observe(values[round/100%len(values)]) }, func() {
		check(sketch.Read())
		drained.Add(check(sketch.Drain()))
	})
	testkit.Equal(t, "observations drained", drained.Load(), uint64(writes))
}

func TestNonFiniteValuesSpoilNothing(t *testing.T) {
	var cold, hot striped.Sketch
	heatSketch(&hot)
	testNonFinite(t, &cold)
	testNonFinite(t, &hot)
}

func testNonFinite(t *testing.T, sketch *striped.Sketch) {
	for range 5000 {
		for _, v := range []float64{nan, -nan, inf, -inf, 2} {
			sketch.Observe(v)
		}
	}
	s := sketch.Read()
	testkit.Equal(t, "NonFinite", s.NonFinite, 20_000)
	testkit.Equal(t, "Mean", s.Mean(), 2)
	checkQuantiles(t, s, slices.Repeat([]float64{2}, 5000), 0)
	testkit.Equal(t, "an empty one's quantile is NaN", math.IsNaN(new(striped.Sketch).Read().Quantile(0.5)), true)
}

func TestMergeTakesTheCoarserScale(t *testing.T) {
	fine, coarse, both := striped.NewSketch(0.002), striped.NewSketch(0.05), striped.NewSketch(0.05)
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 1000 {
		v := float64(random.IntN(2000) - 500)
		[]*striped.Sketch{fine, coarse}[i%2].Observe(v)
		both.Observe(v)
	}
	var total striped.SketchSnapshot
	total = total.Merge(fine.Read()).Merge(striped.SketchSnapshot{})
	testkit.Equal(t, "merged with empty ones", total.String(), fine.String())
	testkit.Equal(t, "merged", total.Merge(coarse.Read()).String(), both.String())
}

// What is drained stays in the running total, as a list. The larger hash table must go.
func TestDrainedSketchFreesItsTable(t *testing.T) {
	var sketch striped.Sketch
	for i := range 200_000 {
		sketch.Observe(math.Ldexp(1+float64(i%100)/100, i/200-500))
	}
	wide := testkit.LiveHeap()
	for range 2 {
		sketch.Observe(1)
		sketch.Drain()
	}
	if freed := wide - testkit.LiveHeap(); freed < 30_000*8 {
		t.Errorf("draining 32,000 buckets freed %d bytes", freed)
	}
	runtime.KeepAlive(&sketch)
}
