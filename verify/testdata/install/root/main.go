// This program counts to 8000 with the root module alone.
package main

import (
	"fmt"
	"sync"

	"github.com/atomiccounter/atomiccounter"
)

func main() {
	var c atomiccounter.Int64
	var wg sync.WaitGroup
	for range 8000 {
		wg.Go(c.Inc)
	}
	wg.Wait()
	fmt.Println(c.Read(), "on", atomiccounter.Implementation())
}
