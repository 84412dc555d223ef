//go:build linux

package verify

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/atomiccounter/atomiccounter/internal/dev/overlay"
)

// The Playground's clock moves only while every goroutine is blocked.
func TestExamplesRunWithAStoppedClock(t *testing.T) {
	run(t, command("timeout 300 go test -C .. -tags=faketime -count=1 -run=Example ./..."))
}

// Windows's clock can move in steps of 15.6 ms. Cutting the runtime's own gives
// timers and the scheduler those steps too.
func TestSuitePassesWithACoarseClock(t *testing.T) {
	goroot := strings.TrimSpace(run(t, command("go env GOROOT")))
	coarse := edited(t, overlay.Edit{
		File: filepath.Join(goroot, "src/runtime/time_nofake.go"),
		Old:  "return nanotime1()",
		New:  "return nanotime1() / 15_600_000 * 15_600_000",
	})
	run(t, command("go test -C .. -count=1 -timeout=5m", coarse, "./..."))
}
