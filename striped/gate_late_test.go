package striped

import (
	"testing"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/internal/dev/usertest"
)

// Users that entered before a Close may get to the cells only after it. An open gate has the same
// demand beside the closed one, and shows that it was enough.
func TestCellsDoNotOpenAfterClose(t *testing.T) {
	usertest.InEachMode(t, func() {
		var open, closed Gate
		closed.Close()
		demand := func(g *Gate) {
			g.demand.Count(true)
			g.considerCells()
		}
		testkit.Heat(&open, func() {
			demand(&closed)
			demand(&closed)
			demand(&open)
		})
		testkit.Equal(t, "Enter after Close", closed.Enter(), false)
	})
}
