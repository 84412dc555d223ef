package promfast_test

import (
	"math"
	"math/rand/v2"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/promcounter/promfast"
)

// nativeCounts returns how many observations the native buckets have, and how many are in use.
func nativeCounts(h *dto.Histogram) (total uint64, inUse int) {
	for _, deltas := range [][]int64{h.PositiveDelta, h.NegativeDelta} {
		var count int64
		for _, delta := range deltas {
			count += delta
			total += uint64(count)
			inUse += int(min(count, 1))
		}
	}
	return total + h.GetZeroCount(), inUse
}

func TestBucketLimitBoundsMemoryWithoutAScrape(t *testing.T) {
	opts := prometheus.HistogramOpts{Name: "h", NativeHistogramBucketFactor: 1.005, NativeHistogramMaxBucketNumber: 160}
	bytesOf := func(v prometheus.ObserverVec) int64 {
		random := rand.New(rand.NewPCG(1, 2))
		before := testkit.LiveHeap()
		for i := range 50 * 3000 {
			v.WithLabelValues(strconv.Itoa(i % 50)).Observe(math.Pow(1e9, random.Float64()))
		}
		defer runtime.KeepAlive(v)
		return testkit.LiveHeap() - before
	}
	ours := bytesOf(promfast.NewHistogramVec(opts, []string{"k"}))
	theirs := bytesOf(prometheus.NewHistogramVec(opts, []string{"k"}))
	if ours > theirs {
		t.Errorf("%d bytes, and the client has %d", ours, theirs)
	}
}

// Every value is tiny, and so is in the zero bucket and the first classic one.
func TestScrapesSeeWholeObservations(t *testing.T) {
	const tiny = 1.0 / 1024
	h := promfast.NewHistogram(prometheus.HistogramOpts{Name: "h", Buckets: []float64{1}, NativeHistogramBucketFactor: 1.1, NativeHistogramZeroThreshold: 0.5})
	defer testkit.InBackground(func() {
		got := written(h).Histogram
		testkit.Equal(t, "the sum", got.GetSampleSum(), tiny*float64(got.GetSampleCount()))
		testkit.Equal(t, "the zero bucket", got.GetZeroCount(), got.GetSampleCount())
		testkit.Equal(t, "the classic bucket", got.Bucket[0].GetCumulativeCount(), got.GetSampleCount())
	})()
	testkit.Heat(h, func() { h.Observe(tiny) })
	testkit.Churn(t, 4, 200_000, func(int, int) { h.Observe(tiny) })
}

func TestRemediesBesideWritesKeepBothKindsInStep(t *testing.T) {
	for _, resets := range []bool{false, true} {
		opts := prometheus.HistogramOpts{
			Name:                            "h",
			Buckets:                         []float64{math.MaxFloat64},
			NativeHistogramBucketFactor:     1.01,
			NativeHistogramMaxBucketNumber:  20,
			NativeHistogramMaxZeroThreshold: 4,
		}
		if resets {
			opts.NativeHistogramMinResetDuration = 1e6
		}
		h := promfast.NewHistogram(opts)
		stop := testkit.InBackground(func() {
			got := written(h).Histogram
			total, inUse := nativeCounts(got)
			testkit.Equal(t, "the native buckets", total, got.GetSampleCount())
			testkit.Equal(t, "the classic bucket", got.Bucket[0].GetCumulativeCount(), got.GetSampleCount())
			testkit.Equal(t, "within the limit", inUse <= 20, true)
		})
		toHeat := uint64(testkit.Heat(h, func() { h.Observe(1) }))
		testkit.Churn(t, 4, 200_000, func(_, round int) { h.Observe(1 + float64(round%(1+round/8))) })
		stop()
		if !resets {
			testkit.Equal(t, "observations", countOf(h), toHeat+800_000)
		}
	}
}

func TestDeletedHistogramIsFreedBeforeItsReset(t *testing.T) {
	opts := prometheus.HistogramOpts{Name: "h", NativeHistogramBucketFactor: 1.1, NativeHistogramMaxBucketNumber: 100, NativeHistogramMinResetDuration: time.Hour}
	opts.Buckets = prometheus.LinearBuckets(0, 1, 1000) // so that a timer is small beside its series
	testkit.Freed(t, func() any {
		v := promfast.NewHistogramVec(opts, []string{"k"})
		for i := range 200 * 101 {
			v.WithLabelValues(strconv.Itoa(i / 101)).Observe(math.Ldexp(1, i%101))
		}
		testkit.Equal(t, "a remedy has set the timer", written(v.WithLabelValues("0").(prometheus.Metric)).Histogram.GetSchema() < 3, true)
		return v
	})
}

func TestZeroBucketWidensAsTheClientsDoes(t *testing.T) {
	opts := prometheus.HistogramOpts{Name: "h", NativeHistogramBucketFactor: 2, NativeHistogramMaxBucketNumber: 4, NativeHistogramMaxZeroThreshold: 1 << 20}
	ours, theirs := promfast.NewHistogram(opts), prometheus.NewHistogram(opts)
	for exponent := range 16 {
		ours.Observe(math.Ldexp(1, exponent))
		theirs.Observe(math.Ldexp(1, exponent))
		got, want := written(ours).Histogram, written(theirs).Histogram
		got.CreatedTimestamp = want.CreatedTimestamp
		testkit.Equal(t, "the histogram", got.String(), want.String())
	}
}
