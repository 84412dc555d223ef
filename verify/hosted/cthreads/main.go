//go:build unix

// Cthreads runs the workload in callbacks from threads that C started. It
// builds as a program or as a C library.
package main

// #cgo LDFLAGS: -pthread
// void run_threads(void);
import "C"

import (
	"fmt"

	"github.com/atomiccounter/atomiccounter/verify/workload"
)

var load = workload.New()

//export step
func step() { load.Step(20, func() {}) }

//export report
func report() { fmt.Println(load.Verdict()) }

func main() { C.run_threads() }
