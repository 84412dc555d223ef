//go:build !(gc && !purego && (amd64 || arm64) && (linux || darwin || windows) && !android && !ios && !go1.28)

package atomiccounter

import "github.com/atomiccounter/atomiccounter/internal/rt"

const useAsm = false

func mayCacheTop() bool { return true }

func chooseTier(int) {}

func add(c *Int64, n int64) { addGeneric(c, n) }

func procID() int { return rt.ProcID() }
