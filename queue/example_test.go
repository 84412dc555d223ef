package queue_test

import (
	"context"
	"fmt"
	"log"

	"github.com/atomiccounter/atomiccounter/queue"
)

func ExampleQueue() {
	ctx := context.Background()
	lines := queue.New[string](1024)

	go func() {
		defer lines.Close()
		p := lines.Producer()
		for _, line := range []string{"first", "second", "third"} {
			if err := p.Push(ctx, line); err != nil {
				log.Fatal(err)
			}
		}
	}()

	batch := make([]string, 64)
	for {
		n, err := lines.PopBatch(ctx, batch)
		if err != nil {
			fmt.Println(err)
			return
		}
		for _, line := range batch[:n] {
			fmt.Println(line)
		}
	}
	// Output:
	// first
	// second
	// third
	// queue: closed
}

// TryPush sheds load where Push would wait.
func ExampleProducer() {
	p := queue.New[int](1).Producer()
	fmt.Println(p.TryPush(1))
	fmt.Println(p.TryPush(2))
	// Output:
	// <nil>
	// queue: full
}

// A consumer that has other work to do polls, until nothing more can come.
func ExampleQueue_Drained() {
	q := queue.New[string](8)
	q.Producer().TryPush("last")
	q.Close()

	for !q.Drained() {
		if v, ok := q.TryPop(); ok {
			fmt.Println(v)
		}
	}
	// Output: last
}
