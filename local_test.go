package atomiccounter_test

import (
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
)

func TestLocalAddsAreOrdinaryAdds(t *testing.T) {
	var c atomiccounter.Int64
	first, second := c.Local(), c.Local()
	first.Add(1 << 40)
	second.Inc()
	c.Inc()
	testkit.Equal(t, "Swap", c.Swap(5), 1<<40+2)
	first.Add(-2)
	testkit.Equal(t, "Read", c.Read(), 3)
	first.Close()
	first.Close()
	second.Inc()
	testkit.Equal(t, "Read after a Close", c.Read(), 4)
	testkit.NoAllocs(t, "Inc", second.Inc)

	testkit.Panics(t, "atomiccounter: Add on a Local that is closed", first.Inc)
	testkit.Panics(t, "not from Int64.Local", new(atomiccounter.Local).Inc)
}

// useHandles makes 400,000 adds through handles, and drops every other unclosed.
func useHandles(t *testing.T, c *atomiccounter.Int64) {
	testkit.Churn(t, 4, 1000, func(_, round int) {
		local := c.Local()
		for range 100 {
			local.Inc()
		}
		if round%2 == 0 {
			local.Close()
		}
	})
}

func TestSwapTakesEachLocalAddOnce(t *testing.T) {
	var c atomiccounter.Int64
	var taken atomic.Int64
	stop := testkit.InBackground(func() {
		taken.Add(c.Swap(0))
		runtime.Gosched()
	})
	useHandles(t, &c)
	stop()
	testkit.Equal(t, "the total", taken.Load()+c.Read(), 400_000)
}

// A Close moves a count from a cell to the base. No Read may see both, or neither.
func TestReadDoesNotStraddleAClose(t *testing.T) {
	var c atomiccounter.Int64
	defer testkit.InBackground(risingReads(t, &c))()
	useHandles(t, &c)
}

func TestDroppedLocalsAreFreed(t *testing.T) {
	const handles = 50_000
	var c atomiccounter.Int64
	before := testkit.LiveHeap()
	for range handles {
		c.Local().Inc()
	}
	testkit.Eventually(t, "the handles' cells are freed", func() bool { return testkit.LiveHeap()-before < handles*4 })
	testkit.Equal(t, "Read", c.Read(), handles)
}
