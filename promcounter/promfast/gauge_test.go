package promfast_test

import (
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/promcounter/promfast"
)

func valueOf(g prometheus.Gauge) float64 { return written(g).Gauge.GetValue() }

func newBusyGauge() prometheus.Gauge {
	g := promfast.NewGauge(prometheus.GaugeOpts{Name: "g"})
	heatGauge(g)
	return g
}

func heatGauge(g prometheus.Gauge) {
	testkit.Heat(g, func() {
		g.Inc()
		g.Dec()
	})
}

// Work begins on one goroutine and ends on another, in each way that a program can pair the two.
func TestBalancedGaugeStaysWithinTheTruth(t *testing.T) {
	testkit.SetProcs(t, 32) // tall columns make a read long
	g := newBusyGauge()
	for _, pair := range [][2]func(){{g.Inc, g.Dec}, {func() { g.Add(1) }, g.Dec}, {g.Inc, func() { g.Sub(1) }}} {
		work := make(chan struct{})
		go func() {
			for range work {
				pair[1]()
			}
		}()
		stopOne := testkit.InBackground(func() {
			pair[0]()
			work <- struct{}{}
		})
		stopOther := testkit.InBackground(func() {
			pair[0]()
			pair[1]()
		})
		testkit.For(t, 150*time.Millisecond, func() {
			const inFlight, running = 3, 3
			if got := valueOf(g); got < 0 || got > inFlight+running {
				t.Errorf("the gauge reads %v", got)
			}
		})
		stopOne()
		stopOther()
		close(work)
		testkit.Eventually(t, "the gauge is back at zero", func() bool { return valueOf(g) == 0 })
	}
	testkit.CheckHot(t, g)
}

func TestGaugeLosesNothingInTurningBusy(t *testing.T) {
	g := promfast.NewGauge(prometheus.GaugeOpts{Name: "g"})
	defer testkit.InBackground(func() {
		valueOf(g)
		runtime.Gosched()
	})()
	testkit.Churn(t, 4, 50_000, func(int, int) {
		g.Inc()
		g.Inc()
		g.Add(0.5)
		g.Dec()
	})
	testkit.CheckHot(t, g)
	testkit.Equal(t, "the gauge", valueOf(g), 300_000)
}

func TestSetOfABusyGaugeIsExact(t *testing.T) {
	for _, v := range []float64{5e-324, 0.1, -1e300, math.Inf(1), math.NaN(), math.Copysign(0, -1)} {
		g := newBusyGauge()
		g.Inc()
		g.Add(1e17)
		g.Set(v)
		testkit.Equal(t, "the gauge's bits", math.Float64bits(valueOf(g)), math.Float64bits(v))
		heatGauge(g)
		g.Set(3)
		g.Inc()
		testkit.Equal(t, "the gauge after a second Set and an Inc", valueOf(g), 4)
	}
}

// The gauge holds 1,000 before the Set and 500 after it. A read that straddled it would see their sum.
func TestReadDoesNotStraddleASet(t *testing.T) {
	testkit.SetProcs(t, 32)
	g := promfast.NewGauge(prometheus.GaugeOpts{Name: "g"})
	defer testkit.InBackground(func() {
		if got := valueOf(g); got > 1001 {
			t.Errorf("the gauge reads %v", got)
		}
	})()
	for range 40 {
		g.Set(0)
		heatGauge(g)
		g.Add(1000)
		g.Set(500)
	}
}

func TestGaugeThatIsOftenSetStaysQuiet(t *testing.T) {
	g := promfast.NewGauge(prometheus.GaugeOpts{Name: "g"})
	for range 200_000 {
		g.Set(1)
		g.Inc()
		g.Dec()
	}
	testkit.Equal(t, "it is hot", testkit.IsHot(g), false)
}

func TestBusyGaugeCountsAfterALargeAddIsUndone(t *testing.T) {
	g := promfast.NewGauge(prometheus.GaugeOpts{Name: "g"})
	g.Add(1e17)
	heatGauge(g)
	g.Sub(1e17)
	g.Inc()
	testkit.Equal(t, "the gauge", valueOf(g), 1)
}
