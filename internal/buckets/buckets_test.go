package buckets

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"sort"
	"testing"
)

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func TestValueLiesWithinItsBucket(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		scale := random.IntN(FinestScale + 1)
		bound := Bound(random.IntN(2000<<scale)-1000<<scale, scale)
		for _, v := range []float64{bound, math.Nextafter(bound, 0), math.Nextafter(bound, math.Inf(1)), bound * (1 + random.Float64())} {
			index := IndexOf(v, scale)
			if v <= Bound(index-1, scale) || v > Bound(index, scale) {
				t.Fatalf("%v is in bucket %d at scale %d", v, index, scale)
			}
			same(t, "the index three steps coarser", CoarserIndex(index, 3), IndexOf(v, scale-3))
			if math.Abs(middleOf(index, scale)-v) > RelativeErrorAt(scale)*v*(1+1e-12) {
				t.Fatalf("the middle of %v's bucket is %v at scale %d", v, middleOf(index, scale), scale)
			}
		}
	}
}

func TestLocatorMatchesASearch(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for count := range 100 {
		bounds := make([]float64, count)
		for i := range bounds {
			bounds[i] = math.Ldexp(random.NormFloat64(), random.IntN(40))
		}
		slices.Sort(bounds)
		l := NewLocator(bounds)
		same(t, "Bounds", l.Bounds(), bounds)
		for _, bound := range append(bounds, 0) {
			for _, v := range []float64{bound, math.Nextafter(bound, math.Inf(1)), math.Inf(-1)} {
				same(t, "the bucket", l.Search(l.Slot(v), v), sort.SearchFloat64s(bounds, v))
			}
		}
	}
}

func TestBoundsAreDecimal(t *testing.T) {
	bounds := make([]float64, 4)
	FillLinear(bounds, 0, 0.1)
	same(t, "linear bounds", bounds, []float64{0, 0.1, 0.2, 0.3})
	FillExponential(bounds, 1e-6, 10)
	same(t, "exponential bounds", bounds, []float64{1e-6, 1e-5, 1e-4, 1e-3})
}

func TestMergeMovesCountsToABucketThatHoldsThem(t *testing.T) {
	first := Classic{[]float64{2, 4}, []uint64{1, 1, 1}, 3, 10}
	other := Classic{[]float64{1, 3, 4, 5}, []uint64{10, 20, 30, 40, 50}, 150, 1}
	same(t, "Fits", first.Fits(other), false)
	same(t, "the merge", MergeClassic(Classic{}, first, other), Classic{[]float64{2, 4}, []uint64{11, 51, 91}, 153, 11})
	same(t, "the first part afterwards", first.Buckets, []uint64{1, 1, 1})
}

func sketchOf(scale int, values ...float64) Sketch {
	var counts []Bucket
	for _, v := range values {
		counts = append(counts, Bucket{KeyOf(v, scale), 1})
	}
	s := FromKeys(SumByIndex(counts), scale)
	s.SetExtremes(slices.Min(values), slices.Max(values))
	return s
}

func TestMergeOfSketchesIsTheSketchOfAllValues(t *testing.T) {
	merged := MergeSketches(sketchOf(8, -3, 0, 1.1), Sketch{}, sketchOf(2, 1.15, 700), sketchOf(0, 0))
	same(t, "the merge", merged, sketchOf(2, -3, 0, 1.1, 1.15, 700, 0))
	same(t, "Check", merged.Check(), nil)
	same(t, "coarsened", merged.Coarsen(-1), sketchOf(-1, -3, 0, 1.1, 1.15, 700, 0))
}

func TestExtremeOutsideItsBucketIsEstimated(t *testing.T) {
	s := sketchOf(0, 3, 12)
	s.SetExtremes(math.NaN(), 100)
	same(t, "the extremes", []float64{s.Min, s.Max}, []float64{middleOf(2, 0), middleOf(4, 0)})
}

func TestSumByIndexSubtractsNegatedCounts(t *testing.T) {
	const minusTwo = math.MaxUint64 - 1
	same(t, "the sums", SumByIndex([]Bucket{{7, 2}, {-1, 5}, {7, minusTwo}, {-1, minusTwo}}), []Bucket{{-1, 3}})
}

func TestUnpackUndoesPack(t *testing.T) {
	s := sketchOf(8, -math.MaxFloat64, -1, 0, 5e-324, 3, 3, math.MaxFloat64)
	s.Sum = 0.1
	s.NonFinite = math.MaxUint64
	same(t, "the sketch", Unpack(s.Pack(), 8), s)
}

func TestGrainMatchesCoarsen(t *testing.T) {
	values := []float64{-300, -0.001, 0, 0.002, 0.3, 1, 1.1, 7, 5e-324, math.MaxFloat64}
	for steps := range int32(13) {
		g := Grain{Steps: steps}
		var counts []Bucket
		for _, v := range values {
			counts = append(counts, Bucket{g.Apply(Grain{Steps: steps / 2}.Apply(KeyOf(v, 8))), 1})
		}
		got := FromKeys(SumByIndex(counts), 8)
		g.Lower(&got)
		got.SetExtremes(-300, math.MaxFloat64)
		same(t, "the sketch", got, sketchOf(8, values...).Coarsen(8-int(steps)))
	}
	widened := Grain{Steps: 8}.WithZeroUpTo(-1)
	same(t, "the keys of 0.5, -0.5 and 0.6", []int{widened.Apply(KeyOf(0.5, 8)), widened.Apply(KeyOf(-0.5, 8)), widened.Apply(KeyOf(0.6, 8))}, []int{ZeroKey, ZeroKey, KeyOf(1, 8)})
}
