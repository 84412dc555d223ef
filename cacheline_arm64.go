package atomiccounter

import "github.com/klauspost/cpuid/v2"

// The floor on arm64 is already 128 bytes: one line on Apple's cores, and two
// on most others.
const linesPerRow = 1

// detectLineSize returns hw.cachelinesize on macOS. Elsewhere cpuid does not
// ask the CPU, and the floor decides.
func detectLineSize() int { return cpuid.CPU.CacheLine }
