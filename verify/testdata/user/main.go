// User instantiates the generic types, and imports nothing that they use.
package main

import (
	"github.com/atomiccounter/atomiccounter/queue"
	"github.com/atomiccounter/atomiccounter/stack"
	"github.com/atomiccounter/atomiccounter/striped"
)

var (
	counts striped.Map[string]
	lifo   stack.Stack[int]
	fifo   = queue.New[int](1)
)

func main() {
	counts.Add("key", 1)
	lifo.Push(1)
	lifo.Pop()
	fifo.Producer().TryPush(1)
	fifo.TryPop()
}
