//go:build !race

package rt

// Race says whether the race detector is on.
const Race = false

// HideOrder does nothing without the race detector.
func HideOrder() {}

// ShowOrder does nothing without the race detector.
func ShowOrder() {}

// Release does nothing without the race detector.
func Release[T any](*T) {}

// Acquire does nothing without the race detector.
func Acquire[T any](*T) {}

// ReleaseOnly does nothing without the race detector.
func ReleaseOnly[T any](*T) {}
