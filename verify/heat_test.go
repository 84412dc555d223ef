package verify

import "testing"

// The tests write enough to take each value from cold to hot. These builds keep
// values in one state instead, and skip the tests that are about the change.
func TestPromisesHoldInEachState(t *testing.T) {
	const packages = " . ./striped ./queue"
	t.Run("cold", func(t *testing.T) {
		never := edited(t, editRoot("internal/cell/heat.go", "return writes%batch == 0", "return false"))
		const needCells = "Implementation|LaysOutTheRows|OneCacheLine|RefusalLeaves"
		run(t, command("go test -C .. -count=1 "+never+" -skip "+needCells+packages))
	})
	t.Run("hot", func(t *testing.T) {
		atOnce := edited(t, editRoot("internal/cell/set.go", "if s.heat.count() {\n\t\ts.growIfHot(extra)", "{\ns.Grow(extra)"))
		run(t, command("go test -C .. -count=1 "+atOnce+packages))
	})
}
