package striped_test

import (
	"context"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/internal/dev/usertest"
	"github.com/atomiccounter/atomiccounter/internal/rt"
	"github.com/atomiccounter/atomiccounter/striped"
)

// newBusyGate returns an empty gate whose users count in cells.
func newBusyGate() *striped.Gate {
	g := new(striped.Gate)
	g.Enter() // so that the others overlap
	testkit.Heat(g, func() {
		g.Enter()
		g.Leave()
	})
	g.Leave()
	return g
}

func withEachGate(t *testing.T, test func(newGate func() *striped.Gate)) {
	test(func() *striped.Gate { return new(striped.Gate) })
	usertest.InEachMode(t, func() { test(newBusyGate) })
}

func isDrained(g *striped.Gate) bool {
	done, cancel := context.WithCancel(context.Background())
	cancel()
	return g.Wait(done) == nil
}

func TestGateMatchesModel(t *testing.T) {
	withEachGate(t, func(newGate func() *striped.Gate) {
		random := rand.New(rand.NewPCG(1, 2))
		for range 40 {
			g, inside, closed := newGate(), 0, false
			for range 60 {
				switch step := random.IntN(20); {
				case step == 0:
					testkit.Equal(t, "Close", g.Close(), !closed && inside == 0)
					closed = true
				case step < 8:
					testkit.Equal(t, "Enter", g.Enter(), !closed)
					if !closed {
						inside++
					}
				case inside > 0 && step < 11:
					g.Share()
					inside++
				case inside > 0:
					inside--
					testkit.Equal(t, "Leave", g.Leave(), closed && inside == 0)
				}
				testkit.Equal(t, "it is drained", isDrained(g), closed && inside == 0)
			}
		}
	})
}

// Users read a value that the last one out overwrites, so the race detector checks the order too.
// Two calls of Close race with them. On a new gate, they also race with the opening of its cells.
func TestExactlyOneCallIsLast(t *testing.T) {
	testkit.SetProcs(t, 4)
	var closedBusy int
	withEachGate(t, func(newGate func() *striped.Gate) {
		for range 60 {
			g, snapshot := newGate(), "live"
			var lasts, entries atomic.Int64
			freeIf := func(last bool) {
				if last {
					snapshot = "freed"
					lasts.Add(1)
				}
			}
			use := func() {
				if snapshot != "live" {
					t.Error("a user is inside a gate that has drained")
				}
			}
			closeAfter := rand.Int64N(3000)
			testkit.Parallel(4, func(me int) {
				for g.Enter() {
					use()
					g.Share()
					freeIf(g.Leave())
					use()
					freeIf(g.Leave())
					rt.HideOrder()
					isTime := entries.Add(1) > closeAfter
					rt.ShowOrder()
					if isTime && t.Failed() {
						break
					}
					if isTime && me < 2 {
						if me == 0 && testkit.IsHot(g) {
							closedBusy++
						}
						freeIf(g.Close())
						testkit.Equal(t, "Enter after Close", g.Enter(), false)
					} else if isTime {
						runtime.Gosched()
					}
				}
				testkit.Equal(t, "Wait", g.Wait(t.Context()), nil)
			})
			testkit.Equal(t, "calls that were last", lasts.Load(), 1)
		}
	})
	testkit.Equal(t, "a busy gate was closed", closedBusy > 0, true)
}

func TestLeaveHappensBeforeWaitReturns(t *testing.T) {
	withEachGate(t, func(newGate func() *striped.Gate) {
		g := newGate()
		results := make([]int, 8)
		for i := range results {
			g.Enter()
			go func() {
				results[i] = 1
				g.Leave()
			}()
		}
		g.Close()
		testkit.Equal(t, "Wait", g.Wait(t.Context()), nil)
		testkit.Equal(t, "the results", [8]int(results), [8]int{1, 1, 1, 1, 1, 1, 1, 1})
	})
}

func TestGateCountsWhileGOMAXPROCSChanges(t *testing.T) {
	usertest.InEachMode(t, func() {
		testkit.SetProcs(t, 2)
		g := newBusyGate()
		testkit.Churn(t, 8, 20_000, func(_, round int) {
			g.Enter()
			if round > 0 {
				g.Leave()
			}
		})
		testkit.CheckHot(t, g)
		testkit.Equal(t, "Close", g.Close(), false)
		for left := 7; left >= 0; left-- {
			testkit.Equal(t, "Leave", g.Leave(), left == 0)
		}
	})
}

func TestGateMisuse(t *testing.T) {
	const tooMany, outside = "striped: Gate: more calls of Leave", "striped: Gate: Share by a caller that is not inside"
	var g striped.Gate
	for _, wantLast := range []bool{true, false} { // open, and then drained
		testkit.Panics(t, tooMany, func() { g.Leave() })
		testkit.Panics(t, outside, g.Share)
		testkit.Equal(t, "Close", g.Close(), wantLast)
	}
	usertest.InEachMode(t, func() {
		busy := newBusyGate()
		busy.Leave()
		testkit.Panics(t, tooMany, func() { busy.Close() })
		testkit.Equal(t, "it is drained", isDrained(busy), true)
	})
}

func TestLeaveTooManyBesideAUserPanicsOnce(t *testing.T) {
	testkit.SetProcs(t, 2)
	testkit.For(t, raceTime, func() {
		var g striped.Gate
		panics := testkit.OneExitTooMany(func() { g.Enter() }, func() { g.Leave() })
		if !testkit.IsHot(&g) { // or Close would find the mistake
			testkit.Equal(t, "panics", panics, 1)
			testkit.Equal(t, "Close", g.Close(), true)
		}
	})
}

func TestColdGateAllocatesNothing(t *testing.T) {
	gates := make([]striped.Gate, 200)
	next := 0
	testkit.NoAllocs(t, "a gate's whole life", func() {
		g := &gates[next]
		next++
		for range 500 {
			g.Enter()
			g.Share()
			g.Leave()
			g.Leave()
		}
		g.Close()
		testkit.Equal(t, "Wait", g.Wait(context.Background()), nil)
	})
}
