// Package usertest lets one test body cover each mode of package users.
package usertest

import (
	"testing"

	"github.com/atomiccounter/atomiccounter/internal/users"
)

// InEachMode calls test with locked columns, and again with plain ones if this build and kernel can
// have them. It starts no subtest, so it also works in a testing/synctest bubble.
func InEachMode(t *testing.T, test func()) {
	t.Helper()
	defer users.SetMode(users.Locked) // the quickest to open, for the tests that follow
	for _, mode := range []users.Mode{users.Locked, users.Plain} {
		isPossible := users.SetMode(mode)
		if isPossible && !t.Failed() {
			test()
			if t.Failed() {
				t.Logf("the columns were plain: %v", mode == users.Plain)
			}
		}
	}
}
