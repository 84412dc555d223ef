package atomiccounter

//go:generate go run -C gen ./amd64

// Implementation returns "asm" if [Int64.Add] runs in assembly in this
// process, and "generic" if it runs in Go.
func Implementation() string {
	if useAsm {
		return "asm"
	}
	return "generic"
}

// ProcID returns the id of the processor (P) that the calling goroutine was on
// a moment ago, from 0 to GOMAXPROCS-1. It is a hint for choosing a shard: the
// goroutine may have moved by the time ProcID returns, so shards still need
// synchronisation, and GOMAXPROCS may rise, so the id needs a bounds check.
//
// To shard your own state, use striped.Shards, which does all this.
func ProcID() int { return procID() }
