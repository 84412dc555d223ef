package verify

import (
	"testing"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
)

func neverHot(t *testing.T) string {
	return edited(t,
		editRoot("internal/cell/heat.go", "paysFor(words int) bool {", "paysFor(words int) bool {\nif true {\nreturn false\n}"),
		editRoot("internal/dev/testkit/heat.go", "const canHeat = true", "const canHeat = false"))
}

func hotAtOnce(t *testing.T) string {
	return edited(t,
		editRoot("internal/cell/heat.go", "Batch  = 64", "Batch = 1"),
		editRoot("internal/cell/heat.go", "paysFor(words int) bool {", "paysFor(words int) bool {\nif true {\nreturn true\n}"))
}

// An edit can still apply after the code has changed, and yet no longer have its effect.
func TestEditsKeepValuesInOneState(t *testing.T) {
	state := func(flag string) string { return run(t, command("go run", flag, "./testdata/state")) }
	testkit.Equal(t, "hot under neverHot", state(neverHot(t)), "false false\nfalse false\n")
	testkit.Equal(t, "hot under hotAtOnce", state(hotAtOnce(t)), "true true\ntrue true\n")
}

// The tests write until each value is hot. These builds keep
// values in one state instead, and skip the tests that are about the change.
func TestPromisesHoldInEachState(t *testing.T) {
	const packages = " . ./striped ./queue ./internal/export"
	t.Run("cold", func(t *testing.T) {
		const needCells = "Implementation|LaysOutTheRows|OneCacheLine|RefusalLeaves|CachesStayOpen|CellsBack|ExactlyOneCall|GateMisuse|UseTheCells|PoolsLine"
		run(t, command("go test -C .. -count=1 "+neverHot(t)+" -skip "+needCells+packages))
	})
	t.Run("hot", func(t *testing.T) {
		run(t, command("go test -C .. -count=1 "+hotAtOnce(t)+" -skip ColdCounter|BurstLeaves|QuietValueGives"+packages))
	})
}
