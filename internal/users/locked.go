//go:build !(gc && !purego && amd64 && linux && !android && !go1.28)

package users

import "github.com/atomiccounter/atomiccounter"

const canBePlain = false

// ProcID returns an argument for Add.
func ProcID() int { return atomiccounter.ProcID() }

// Add adds n to the caller's cell. If it returns false, the caller must add to the owner's word.
func (c *Cells) Add(column *Column, p int, n int64) (counted bool) { return addLocked(column, p, n) }

func enableBarriers() bool { return false }

// With no plain column, these are never called.
func choose()  {}
func barrier() {}
