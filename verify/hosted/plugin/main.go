// Plugin is the workload as a Go plugin.
package main

import (
	"time"

	"github.com/atomiccounter/atomiccounter/verify/workload"
)

// Run runs the workload and returns its verdict.
func Run() string {
	load := workload.New()
	load.Run(200*time.Millisecond, func() {})
	return load.Verdict()
}

func main() {}
