//go:build go1.25

package promfast

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// Two requests share a kept gauge that has expired. One is preempted while it makes the successor.
func TestRacingSuccessorsKeepAGaugeBalanced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := NewGaugeVec(prometheus.GaugeOpts{Name: "g"}, []string{"pod"})
		v.ExpireAfter(time.Minute)
		kept := v.WithLabelValues("a")
		v.family.beginCollection()
		time.Sleep(time.Minute)
		v.family.beginCollection()

		resume := make(chan struct{})
		v.family.newSeries = func(n *naming, key []byte) *entry[prometheus.Gauge] {
			v.family.newSeries = newGauge
			<-resume
			return newGauge(n, key)
		}
		go kept.Inc()
		synctest.Wait()
		kept.Inc()
		v.Reset()
		close(resume)
		synctest.Wait()
		kept.Dec()
		kept.Dec()

		v.family.beginCollection()
		time.Sleep(time.Hour)
		for _, e := range v.family.beginCollection() {
			t.Errorf("after two Incs, two Decs and an idle hour, the page has %v", e.Value.metric.(*gauge).read())
		}
	})
}
