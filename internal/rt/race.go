//go:build race

package rt

// Race says whether the race detector is on.
const Race = true
