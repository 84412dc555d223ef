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

func ExampleRWMutex() {
	var mu mutex.RWMutex // this was a sync.RWMutex
	routes := map[string]string{}

	mu.Lock()
	routes["/users"] = "users.internal"
	mu.Unlock()

	mu.RLock()
	defer mu.RUnlock()
	fmt.Println(routes["/users"])
	// Output: users.internal
}
