package promfast

import (
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
)

// Each write here has tested its series's life before the stamp, and lands after it.
func TestStalledWriteDelaysExpiry(t *testing.T) {
	counters := NewCounterVec(prometheus.CounterOpts{Name: "c"}, nil)
	checkStalledWrite(t, counters.family, counters.WithLabelValues().(*counter).whole.Inc)
	histograms := NewHistogramVec(prometheus.HistogramOpts{Name: "h"}, nil)
	h := histograms.WithLabelValues().(*classicHistogram)
	checkStalledWrite(t, histograms.family, func() { h.counts.Observe(1, 1, 1) })
}

func checkStalledWrite[M any](t *testing.T, f *family[M], land func()) {
	f.expireAfter(time.Millisecond)
	f.beginCollection()
	land()
	for _, want := range []int{1, 0} {
		time.Sleep(20 * time.Millisecond) // more than a tick of any clock
		testkit.Equal(t, "series", len(f.beginCollection()), want)
	}
}
