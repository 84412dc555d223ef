// Firstbusy has no race. Its lock is the first in the process to turn busy.
package main

import (
	"time"

	"github.com/atomiccounter/atomiccounter/mutex"
)

func main() {
	var rw mutex.RWMutex
	done := make(chan struct{})
	go func() { // on main, the detector would forget the initialisers' writes, and drop a report
		defer close(done)
		for range 200_000 {
			rw.RLocker().Lock()
			rw.RUnlock()
		}
	}()
	<-done
	time.Sleep(100 * time.Millisecond)
}
