//go:build !race

package rt

// Race says whether the race detector is on.
const Race = false

// HideOrder does nothing without the race detector.
func HideOrder() {}

// ShowOrder does nothing without the race detector.
func ShowOrder() {}
