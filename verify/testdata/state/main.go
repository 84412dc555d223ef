// State prints whether a counter and a sum are hot after two writes, and after a million more.
package main

import (
	"fmt"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/striped"
)

func main() {
	var counter atomiccounter.Int64
	var sum striped.Float64
	for _, writes := range []int{2, 1_000_000} {
		for range writes {
			counter.Inc()
			sum.Add(1)
		}
		fmt.Println(testkit.IsHot(&counter), testkit.IsHot(&sum))
	}
}
