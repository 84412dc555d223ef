//go:build !amd64 && !arm64

package atomiccounter

const linesPerRow = 1

func detectLineSize() int { return 0 }
