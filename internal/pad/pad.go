// Package pad keeps words that different cores write out of each other's way.
package pad

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// A Line goes between fields that must not share a cache line. It is at least
// 128 bytes, because Intel's cores fetch 64-byte lines in pairs and Apple's
// have 128-byte lines. On s390x, whose lines are longer still, it is one line.
//
// Put one before a busy field as well as after it: a nil check reads the first
// word of a struct.
type Line [max(128, unsafe.Sizeof(cpu.CacheLinePad{}))]byte
