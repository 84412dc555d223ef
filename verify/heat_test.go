package verify

import "testing"

func neverHot(t *testing.T) string {
	return edited(t, editRoot("internal/cell/heat.go", "return writes%Batch == 0", "return false"))
}

func hotAtOnce(t *testing.T) string {
	return edited(t,
		editRoot("internal/cell/heat.go", "Batch  = 64", "Batch = 1"),
		editRoot("internal/cell/set.go", "s.Tallest() != nil || s.heat.paysFor(", "true || s.heat.paysFor("))
}

// The tests write enough to take each value from cold to hot. These builds keep
// values in one state instead, and skip the tests that are about the change.
func TestPromisesHoldInEachState(t *testing.T) {
	const packages = " . ./striped ./queue ./internal/export"
	t.Run("cold", func(t *testing.T) {
		const needCells = "Implementation|LaysOutTheRows|OneCacheLine|RefusalLeaves|CachesStayOpen|CellsBack"
		run(t, command("go test -C .. -count=1 "+neverHot(t)+" -skip "+needCells+packages))
	})
	t.Run("hot", func(t *testing.T) {
		run(t, command("go test -C .. -count=1 "+hotAtOnce(t)+" -skip BurstLeaves"+packages))
	})
}
