package verify

import (
	"flag"
	"path"
	"strings"
	"testing"
)

var mutate = flag.Bool("mutate", false, "break each mechanism in turn, and expect its test to fail")

// A mutation breaks one mechanism, by replacing text in a file. Its test must
// then fail: a pattern for the file's package, or a pattern, flags and a package.
type mutation struct{ name, file, old, new, test string }

// Whether a race is hit is a matter of chance, so without -mutate this only
// checks that each mutation still applies.
func TestMutationsAreCaught(t *testing.T) {
	for _, m := range mutations {
		t.Run(m.name, func(t *testing.T) {
			broken := overlay(t, m.file, m.old, m.new)
			if !*mutate {
				return
			}
			env, test := "", m.test
			if strings.HasPrefix(test, "GOARCH=") {
				env, test, _ = strings.Cut(test, " ")
			}
			args := strings.Fields("-run " + test)
			if len(args) == 2 {
				args = append(args, "./"+path.Dir(m.file))
			}
			out, err := command(env+" go test -C .. -vet=off -count=10 -failfast -timeout=40s", append([]string{broken}, args...)...).CombinedOutput()
			if err == nil || strings.Contains(string(out), "build failed") || strings.Contains(string(out), "setup failed") {
				t.Errorf("%s did not catch it:\n%s", m.test, out)
			}
		})
	}
}

var mutations = []mutation{
	{"assembly ignores the P", "procid_amd64.s", "SHLQ $const_rowShift, DI", "XORQ DI, DI", "NoAddIsLost"},
	{"assembly ignores the height", "procid_amd64.s", "JCC  slow", "", "NoAddIsLost"},
	{"generic add is not pinned", "counter.go", "cell.OwnerAdd(top.Cell(p), n)\n\t\t\trt.Unpin()", "rt.Unpin()\nw := top.Cell(p)\nw.Store(w.Load() + n)", "LostToPreemption -tags=purego ."},
	{"first adds race for the state", "counter.go", "CompareAndSwap(nil, new(state))", "Store(new(state))", "FirstUsedByMany"},
	{"Read ignores the generation", "counter.go", "s.generation.Load() == generation", "true", "Straddle"},
	{"Swaps overlap", "counter.go", "mu.Lock()\n\tdefer mu.Unlock()\n\n", "_ = mu\n", "SwapTakesEachAddOnce"},
	{"32-bit add is plain", "internal/cell/word.go", "bits.UintSize == 32", "bits.UintSize == 0", "GOARCH=386 Torn ."},
	{"growth drops old cells", "internal/cell/set.go", "s.grown.Store(&link[T]{taller, rest})", "", "NoAddIsLost|NeverFall ."},
	{"growth is not locked", "internal/cell/set.go", "mu.Lock()\n\tdefer mu.Unlock()", "_ = mu", "RacingPs"},
	{"shelves are not locked", "internal/cell/chunk.go", "shelf.mu.Lock()\n\tdefer shelf.mu.Unlock()", "", "FirstUsedByMany -race -cpu=64 ."},
	{"rows ignore the line size", "cacheline.go", "cell.SetRowSize(lineSize * linesPerRow)", "_ = cell.SetRowSize", "LaysOutTheRows"},

	{"Float64 stores", "striped/float64.go", "if word.CompareAndSwap(old, math.Float64bits(math.Float64frombits(old)+x)) {", "if word.Store(math.Float64bits(math.Float64frombits(old)+x)); true {", "Float64SwapTakes"},
	{"Float64 subtracts", "striped/float64.go", "sum += math.Float64frombits(word.Swap(0))", "sum += math.Float64frombits(word.Load()); f.base -= math.Float64frombits(word.Load())", "SetForgets"},
	{"Float64 reads unlocked", "striped/float64.go", "mu := f.cells.Mutex()", "mu := new(Float64).cells.Mutex()", "Float64ReadDoesNot"},
	{"Drain stores", "striped/peak.go", "seen = word.Swap(0)", "word.Store(0)", "RacingDrain"},
	{"the worst value is nothing", "striped/peak.go", "k.sawZero.Store(true)", "", "MaxMatchesModel"},
	{"InFlight does not divert", "striped/inflight.go", "g.readers.Load() == 0", "true", "DelayedReader"},
	{"InFlight sums beginnings first", "striped/inflight.go", "n := -g.sum(ended)\n\tn += g.diverted.Load()\n\treturn n + g.sum(begun)", "n := g.sum(begun)\nn -= g.sum(ended)\nreturn n", "WithinTheTruth"},
	{"InFlight adds plainly", "striped/inflight.go", "column.Cell(p)[event].Add(1)", "cell.OwnerAdd(&column.Cell(p)[event], 1)", "GuardsAShutdown -race ./striped"},
	{"Histogram ignores the lock", "striped/histogram.go", "!own.CompareAndSwap(0, 1)", "false", "SnapshotsAreConsistent"},
	{"bounds are exclusive", "striped/locator.go", "l.bounds[i+step-1] < v", "l.bounds[i+step-1] <= v", "BucketsMatch"},
	{"Quota refuses without a sweep", "striped/quota.go", "epoch%2 == 0 && q.epoch.Load() == epoch", "epoch >= 0", "NeverRefuses"},
	{"Quota trusts one look at the epoch", "striped/quota.go", "epoch%2 == 0 && q.epoch.Load() == epoch", "epoch >= 0 && q.epoch.Load()%2 == 0", "NeverRefuses"},
	{"Quota takes without comparing", "striped/quota.go", "q.pool.CompareAndSwap(pool, pool-n) {", "q.pool.Add(-n); true {", "NeverGrants|OfOneExcludes"},
	{"SetLimit leaves caches open", "striped/quota.go", "q.closeCaches()\n\tq.pool.Add", "q.pool.Add", "QuotaMatchesModel"},
	{"Quota misses a surplus in the pool", "striped/quota.go", "pool > q.limit.Load(); pool", "false; pool", "RacingSetLimit"},
	{"Limit is not locked", "striped/quota.go", "q.mu.Lock() // SetLimit changes the pool first\n\tdefer q.mu.Unlock()", "", "LimitCovers"},
	{"Histogram readers overlap", "striped/histogram.go", "h.readers.Lock()\n\tdefer h.readers.Unlock()", "", "StraddleADrain"},
	{"Approx ignores falls", "striped/approx.go", " || lag <= -a.batch", "", "ApproxMatchesModel"},
	{"Approx flushes plainly", "striped/approx.go", "a.estimate.Add(lag)", "cell.OwnerAdd(&a.estimate, lag)", "ApproxLosesNothing"},
	{"Delete does not seal", "striped/map.go", "word.Swap(sealed)", "word.Load()", "DeleteTakesEachAddOnce"},
	{"a total can look sealed", "striped/map.go", " && old+n != sealed", "", "MapMatchesModel"},
	{"Map overflows on a stale miss", "striped/map.go", "return e == nil && s.version.Load() == version", "return true || e == nil", "NoMoreThanMaxKeys"},
	{"Ps share a cell", "striped/float64.go", "word := column.Cell(p)", "word := column.Cell(p / 2)", "OneCacheLine"},
	{"a full Map locks", "striped/map.go", "if m.maxKeys == 0 {", "if true {", "OneCacheLine"},
	{"Map never shrinks", "striped/index.go", "8*slotsFor(s.live+1) < len(*current.Load())", "false", "ReturnTheirMemory"},

	{"Push stores", "stack/stack.go", "if s.head.CompareAndSwap(n.next, n) {", "if s.head.Store(n); true {", "ComesOutOnce"},
	{"Pop stores", "stack/stack.go", "if s.head.CompareAndSwap(n, n.peekNext()) {", "if s.head.Store(n.peekNext()); true {", "ComesOutOnce"},
	{"Pop leaves next", "stack/stack.go", "v, *n = n.value, node[T]{}", "v, n.value = n.value, v", "HeapHolds"},
	{"Pop leaves the value", "stack/stack.go", "v, *n = n.value, node[T]{}", "v, n.next = n.value, nil", "Collectable"},
	{"Ps share a slab", "stack/slab.go", "own := &(*byP)[p]", "own := &(*byP)[0]", "ComesOutOnce"},

	{"sleepers do not look again", "queue/gate.go", "/sleeper - 1)) {", "/sleeper - 1)) || true {", "Races|PingPong"},
	{"a wake-up is not passed on", "queue/gate.go", "g.sleepers() > 0 && ready(0)", "false", "RacesInABubble"},
	{"a cancelled sleeper keeps its wake-up", "queue/gate.go", "err = ctx.Err()", "return ctx.Err()", "RacesInABubble/a_cancelled"},
	{
		"a push reads closed only once, and is slow to lock", "queue/shard.go",
		"if locked || !s.tail.tryLock(position) {\n\t\t\tcontinue\n\t\t}\n\t\tif s.closed.Load() {",
		"if b.Wait(); locked || !s.tail.tryLock(position) { continue }; if false {", "Races/Close",
	},
	{"a locked tail looks empty", "queue/shard.go", "!pushing && tail == position", "tail == position", "Races/Close_and_a_push"},
	{"Close leaves pushers asleep", "queue/queue.go", "q.producers[i].shard.pushers.signal()", "_ = i", "SleepUntilNeeded"},
	{"a pop looks before it reads closed", "queue/queue.go", "} else if closed {", "} else if new(backoff.Backoff).Wait(); closed || q.closed.Load() {", "Races/Close"},
	{"a consumer never moves on", "queue/shard.go", "position&((s.mask+1)*segmentsPerBurst-1) < uint64(n)", "false", "NoShardStarves"},
	{"the tail overruns the head's segment", "queue/shard.go", "position-oldest < s.segments", "position-oldest <= s.segments", "MatchesModel"},
	{"a newcomer takes a sleeper's slot", "queue/shard.go", "if !waited {", "if false {", "IsNotOvertaken"},
	{"the head is not locked", "queue/shard.go", "locked || !s.head.tryLock(position)", "locked && false", "Races"},
	{"the tail is not locked", "queue/shard.go", "locked || !s.tail.tryLock(position)", "locked && false", "Races|OrderHolds"},

	{"Lock barges into a hand-off", "mutex/slow.go", "&(woken|waiters))", "&^locked)", "Scenarios"},
	{"a done context locks", "mutex/mutex.go", "!poll.Closed(done) &&", "(true || poll.Closed(done)) &&", "Scenarios/a_done"},
	{"a faulty Unlock leaves it locked", "mutex/mutex.go", "atomic.AndUint32(&m.state, ^uint32(locked))", "", "LeavesItIntact"},
	{"nobody starves", "mutex/waiter.go", ">= w.starvesAt", "< 0", "NotStarved"},
	{"spinners ignore waiters", "mutex/slow.go", "m.checkOnWaiters()", "", "Scenarios/starvation"},
	{"dispatch gives way to bargers", "mutex/slow.go", "if starves { //", "if false { //", "Scenarios/starvation"},
	{"starvation never ends", "mutex/slow.go", "if starves && next&waiters != 0", "if next&waiters != 0", "Scenarios/starvation"},
	{"a loser goes to the back", "mutex/slow.go", "insert(w, returning)", "insert(w, false)", "Scenarios/a_loser"},
	{"a waiter parks at a free lock", "mutex/slow.go", "if state&(locked|starving) == 0 {\n", "if false {\n", "Scenarios/exclusion|ParksOnly"},
	{"the guard is not taken", "mutex/slow.go", "atomic.CompareAndSwapUint32(&m.guard, guess, guess|locked)", "guess >= 0", "Scenarios/exclusion -race ./mutex"},
	{"a cancelled waiter keeps the lock", "mutex/slow.go", "m.Unlock()", "", "Scenarios/cancelled"},
	{"a cancelled waiter keeps woken", "mutex/slow.go", "atomic.AndUint32(&m.state, ^uint32(woken))", "", "Scenarios/cancelled"},
	{"the last to cancel leaves starving", "mutex/slow.go", "uint32(waiters|starving)", "uint32(waiters)", "Scenarios/cancelled"},
}
