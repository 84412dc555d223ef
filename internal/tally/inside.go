package tally

import "unsafe"

// Inside returns the T that is the only field of one of package striped's types. The field is
// unexported so that users' documentation does not show it.
func Inside[T Sum | Histogram | Sketch | Window, Public any](public *Public) *T {
	inner := (*T)(unsafe.Pointer(public))
	if unsafe.Sizeof(*inner) != unsafe.Sizeof(*public) {
		panic("atomiccounter: tally.Inside has the wrong type")
	}
	return inner
}
