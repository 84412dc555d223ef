// Package copies has, on each marked line, a copy that vet must report.
package copies

import (
	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/mutex"
	"github.com/atomiccounter/atomiccounter/queue"
	"github.com/atomiccounter/atomiccounter/stack"
	"github.com/atomiccounter/atomiccounter/striped"
)

var made = atomiccounter.MakeInt64()

func Local(atomiccounter.Local)    {} // reported
func Sketch(striped.Sketch)        {} // reported
func Vec(striped.Vec[int, int])    {} // reported
func Int64(atomiccounter.Int64)    {} // reported
func Float64(striped.Float64)      {} // reported
func Max(striped.Max)              {} // reported
func Min(striped.Min)              {} // reported
func InFlight(striped.InFlight)    {} // reported
func Histogram(striped.Histogram)  {} // reported
func Quota(striped.Quota)          {} // reported
func Approx(striped.Approx)        {} // reported
func Map(striped.Map[int])         {} // reported
func Stack(stack.Stack[int])       {} // reported
func Queue(queue.Queue[int])       {} // reported
func Producer(queue.Producer[int]) {} // reported
func Mutex(mutex.Mutex)            {} // reported
func RWMutex(mutex.RWMutex)        {} // reported
func Gate(striped.Gate)            {} // reported
func Shards(striped.Shards[int])   {} // reported
