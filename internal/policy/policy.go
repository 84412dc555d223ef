// Package policy lets benchmarks turn off parts of package mutex, to measure what
// each is worth. Only the slow paths read it.
package policy

// These may change only while no mutex is contended.
var (
	Spin    = true // spin before parking
	HandOff = true // enter starvation mode
)
