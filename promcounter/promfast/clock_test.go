//go:build go1.25

package promfast_test

import (
	"math"
	"reflect"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/promcounter/promfast"
)

// A pair is one of our histograms and one of the client's, which get the same values.
type pair [2]prometheus.Histogram

func newPair(opts prometheus.HistogramOpts) pair {
	return pair{promfast.NewHistogram(opts), prometheus.NewHistogram(opts)}
}

func (p pair) observe(v float64, exemplar prometheus.Labels) {
	for _, h := range p {
		h.(prometheus.ExemplarObserver).ObserveWithExemplar(v, exemplar)
	}
}

// compare includes the timestamps.
func (p pair) compare(t *testing.T, when string) {
	t.Helper()
	testkit.Equal(t, when, written(p[0]).String(), written(p[1]).String())
}

func TestResolutionRecoversAsTheClientsDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPair(prometheus.HistogramOpts{
			Name:                            "h",
			Buckets:                         []float64{1, 100},
			NativeHistogramBucketFactor:     1.1,
			NativeHistogramMaxBucketNumber:  8,
			NativeHistogramMinResetDuration: time.Hour,
		})
		for i := range 200 {
			p.observe(math.Ldexp(1, i%20), nil)
		}
		p.compare(t, "after a spell of spread values")
		testkit.Equal(t, "the lowered schema", written(p[0]).Histogram.GetSchema(), -2)

		time.Sleep(time.Hour + time.Second)
		p.observe(5, nil)
		p.compare(t, "after the timer's reset")
		testkit.Equal(t, "the recovered schema", written(p[0]).Histogram.GetSchema(), 3)

		time.Sleep(2 * time.Hour)
		for i := range 8 {
			p.observe(math.Ldexp(1, i), nil)
		}
		p.compare(t, "after a reset at the limit")
		testkit.Equal(t, "observations", countOf(p[0]), 1)
	})
}

func TestNativeExemplarsAgeAsTheClientsDo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPair(prometheus.HistogramOpts{Name: "h", NativeHistogramBucketFactor: 1.1, NativeHistogramMaxExemplars: 4})
		for i := range 300 {
			p.observe(float64(1+i*i%97), prometheus.Labels{"id": "x"})
			p.compare(t, "the histogram")
			time.Sleep(time.Duration(1+i%50) * time.Second)
		}
	})
}

func TestScrapesMayShareOneGather(t *testing.T) {
	var opts promhttp.HandlerOpts
	if !hasField[promhttp.HandlerOpts]("CoalesceGather") {
		t.Skip("this client has no such option")
	}
	reflect.ValueOf(&opts).Elem().FieldByName("CoalesceGather").SetBool(true)
	synctest.Test(t, func(t *testing.T) {
		var gathers atomic.Int64
		handler := promfast.HandlerFor(prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
			gathers.Add(1)
			time.Sleep(time.Second)
			return nil, nil
		}), opts)
		pageOf(handler)
		testkit.Equal(t, "gathers for one scrape", gathers.Load(), 1)
		testkit.Parallel(3, func(int) { pageOf(handler) })
		testkit.Equal(t, "gathers after three more at once", gathers.Load(), 2)
	})
}
