package mutex_test

import (
	"context"
	"fmt"
	"time"

	"github.com/atomiccounter/atomiccounter/mutex"
)

func ExampleMutex() {
	var mu mutex.Mutex
	mu.Lock()

	ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
	defer cancel()
	fmt.Println(mu.LockContext(ctx))

	mu.Unlock()
	fmt.Println(mu.TryLock())
	// Output:
	// context deadline exceeded
	// true
}
