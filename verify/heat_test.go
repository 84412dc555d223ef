package verify

import "testing"

func neverHot(t *testing.T) string {
	return edited(t, editRoot("internal/cell/heat.go", "return writes%batch == 0", "return false"))
}

func hotAtOnce(t *testing.T) string {
	return edited(t, editRoot("internal/cell/set.go", "if s.heat.count() {\n\t\ts.growIfHot(extra)", "{\ns.Grow(extra)"))
}

// The tests write enough to take each value from cold to hot. These builds keep
// values in one state instead, and skip the tests that are about the change.
func TestPromisesHoldInEachState(t *testing.T) {
	const packages = " . ./striped ./queue ./internal/export"
	t.Run("cold", func(t *testing.T) {
		const needCells = "Implementation|LaysOutTheRows|OneCacheLine|RefusalLeaves|CachesStayOpen"
		run(t, command("go test -C .. -count=1 "+neverHot(t)+" -skip "+needCells+packages))
	})
	t.Run("hot", func(t *testing.T) {
		run(t, command("go test -C .. -count=1 "+hotAtOnce(t)+packages))
	})
}
