package atomiccounter

import "github.com/klauspost/cpuid/v2"

// Intel's spatial prefetcher fetches lines in aligned pairs, so cores that
// write neighbouring lines still disturb each other.
const linesPerRow = 2

// detectLineSize returns what the CPUID instruction reports.
func detectLineSize() int { return cpuid.CPU.CacheLine }
