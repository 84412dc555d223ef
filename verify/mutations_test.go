package verify

import (
	"flag"
	"path"
	"regexp"
	"strings"
	"testing"
)

var mutate = flag.Bool("mutate", false, "break each mechanism in turn, and expect its test to fail")

// A mutation breaks one mechanism, by replacing text in a file. Its test must
// then fail: a pattern for the file's package, or a pattern, flags and a package.
// A test that starts with "hang:" fails by never ending.
type mutation struct{ name, file, old, new, test string }

func TestMutationsStillApply(t *testing.T) {
	for _, m := range mutations {
		t.Run(m.name, func(t *testing.T) { edited(t, editRoot(m.file, m.old, m.new)) })
	}
}

// Whether a race is hit is a matter of chance, so this runs only on request.
func TestMutationsAreCaught(t *testing.T) {
	if !*mutate {
		t.Skip("it needs -mutate, and two idle cores")
	}
	controlled := map[string]bool{}
	for _, m := range mutations {
		t.Run(m.name, func(t *testing.T) {
			test, hangs := strings.CutPrefix(m.test, "hang:")
			line := testCommand(test, path.Dir(m.file))
			if !controlled[line] {
				out := run(t, command(line, "-count=1", "-timeout=45s"))
				if strings.Contains(out, "no tests to run") {
					t.Fatalf("%s matches no test", test)
				}
				controlled[line] = true
			}

			broken := edited(t, editRoot(m.file, m.old, m.new))
			const tries = 20
			for range tries {
				out, err := command(line, broken, "-count=1", "-timeout=45s").CombinedOutput()
				switch {
				case err == nil:
					continue
				case strings.Contains(string(out), "build failed"):
					t.Errorf("the mutant does not build:\n%s", out)
				case strings.Contains(string(out), "test timed out") && !hangs && !strings.Contains(string(out), "--- FAIL"):
					t.Errorf("%s timed out, which proves nothing", test)
				}
				return
			}
			t.Errorf("%s passed %d times", test, tries)
		})
	}
}

func testCommand(test, dir string) string {
	var env string
	if strings.HasPrefix(test, "GOARCH=") {
		env, test, _ = strings.Cut(test, " ")
	}
	if !strings.Contains(test, " ") {
		test += " ./" + dir
	}
	module := "-C=.."
	if flag := regexp.MustCompile(`-C=\S+`).FindString(test); flag != "" {
		module = flag
		test = strings.Replace(test, flag, "", 1)
	}
	return env + " go test " + module + " -vet=off -failfast -run " + test
}

var mutations = []mutation{
	{"assembly ignores the P", "procid_amd64.s", "SHLQ $const_rowShift, DI", "XORQ DI, DI", "NoAddIsLost"},
	{"assembly ignores the height", "procid_amd64.s", "JCC  slow", "", "NoAddIsLost"},
	{"generic add is not pinned", "counter.go", "cell.OwnerAdd(own, n)\n\t\t\trt.Unpin()", "rt.Unpin()\nold := own.Load()\nfor range 20 {}\nown.Store(old + n)", "LostToPreemption -tags=purego ."},
	{"a cold add is plain", "counter.go", "atomic.AddInt64(&c.count, 1)", "c.count++", "TurningHot"},
	{"Close hides from Read", "local.go", "s.beginChange()\n\tdefer s.endChange()", "s.lock()\ndefer s.unlock()", "StraddleAClose"},
	{"a dropped Local stays", "local.go", "(*localCell).retire, l.cell)", "func(*localCell) {}, l.cell)", "DroppedLocals"},
	{"Read loads the count last", "counter.go", "\t}\n\treturn\n}\n\n// readAll", "}\nfor range 2000 {}\nreturn atomic.LoadInt64(&c.count)\n}\n// readAll", "TheFirstSwap"},
	{"a copy counts in itself", "counter.go", "c.meter.Stop() // a copy", "// a copy", "CopyOfMakeInt64"},
	{"the inlined add misses a stopped meter", "internal/cell/heat.go", "InBatch: Batch, ", "", "CopyOfMakeInt64 ."},
	{"first Swaps race for the state", "counter.go", "CompareAndSwap(nil, new(state))", "Store(new(state))", "FirstUsedByMany"},
	{"Read ignores the generation", "counter.go", "s.generation.Load() == generation", "true", "Straddle"},
	{"Swaps overlap", "counter.go", "s.beginChange()\n\tsum := atomic.LoadInt64(&c.count) + s.sum()\n\told := s.base.Swap(n-sum) + sum\n\ts.carried.Add(uint64(hook.Carry(old, n)))\n\ts.endChange()", "sum := atomic.LoadInt64(&c.count) + s.sum()\nold := s.base.Swap(n-sum) + sum", "SwapTakesEachAddOnce"},
	{"32-bit add is plain", "internal/cell/word.go", "bits.UintSize == 32", "bits.UintSize == 0", "GOARCH=386 Torn ."},
	{"growth drops old cells", "internal/cell/set.go", "s.grown.Store(all)", "_ = all", "NoAddIsLost|NeverFall ."},
	{"growth is not claimed", "internal/cell/set.go", "if !claimed {", "if !claimed && s.Closed() {", "RacingPs"},
	{"shelves are not locked", "internal/cell/chunk.go", "s.lock.Lock()\n\tdefer s.lock.Unlock()", "", "EachColumnOnce"},
	{"a count alone makes a value hot", "internal/cell/heat.go", " || now-h.opened > uint32(window/time.Millisecond)", "", "HeatNeeds"},
	{"a copy may be torn", "internal/cell/latch.go", "l.begun.Load() == ended", "ended >= 0", "SnapshotsAreConsistent ./striped"},
	{"cooling waits for no world stop", "internal/cell/cool.go", "runtime.AddCleanup(new(*byte), value.Fold, Cooling[T]{columns})", "value.Fold(Cooling[T]{columns})\n_ = runtime.GC", "LostInCooling ./internal/tally"},
	{"cooling marks no cell", "internal/cell/cool.go", "P(c).latch().Mark()", "_ = c", "LateWriter ./internal/tally"},
	{"a stale cooling drops the cells", "internal/cell/cool.go", "s.growth.Load() == cooling && s.grown.Load() == c.columns", "true", "HotAgainKeeps ./internal/tally"},
	{"a busy value cools", "internal/cell/cool.go", "> allowed", "> 1e9*allowed", "GivesItsCellsBack ./striped"},
	{"a cooled Sketch forgets its Drain", "internal/tally/sketch_read.go", "counts = buckets.Concat(0, counts, s.history.corrections)", "", "ChangesNoReading"},
	{"a large table is copied", "internal/tally/sketch_counts.go", "c == nil || len(c.slots) <= maxSmallSlots", "true", "NeverCopied"},
	{"a write joins a slice that is over", "internal/tally/window.go", "w.observeAside(v)", "w.sketch.Observe(v, v, 1, 0)", "StalledReader"},
	{"an aside that was taken stays taken", "internal/tally/window_aside.go", "w.asides.Load() != top", "false", "LostAside"},
	{"a late timer dates a slice", "internal/tally/window.go", "min(now, opened+w.length()/fifth)", "now", "LateTimer"},
	{"rows ignore the line size", "cacheline.go", "cell.SetRowSize(lineSize * linesPerRow)", "_ = cell.SetRowSize", "LaysOutTheRows"},

	{"a reader empties the cell", "internal/tally/sumcell.go", "c.taken.store(copied)", "c.sum.store(taken)", "Float64SwapTakes ./striped"},
	{"settling drops late writes", "internal/tally/sumcell.go", "c.sum.own().Minus(c.taken.own())", "floatsum.Compensated{}", "Float64SwapTakes ./striped"},
	{"the owner ignores the mark", "internal/tally/sum.go", "own != nil && !own.Marked()", "own != nil", "SetForgets ./striped"},
	{"Float64 is not compensated", "internal/floatsum/compensated.go", "c.Low + dropped", "0 * dropped", "GaugeStaysAccurate ./striped"},
	{"Float64 reads unlocked", "internal/tally/sum.go", "s.cells.Lock()\n\tsum, _ := s.collect(Leave)\n\ts.endRead()", "sum, _ := s.collect(Leave)", "Float64ReadDoesNot ./striped"},
	{"settling drops a late peak", "striped/peak.go", "if c.rank.Own() == c.taken.Own() {", "if c.taken.Own() != 0 {", "RacingDrain"},
	{"a drained peak comes back", "striped/peak.go", "c.rank.Store(0)", "", "ReportedOnce"},
	{"the worst value is nothing", "striped/peak.go", "own.rank.Own() != 0 && ", "", "MaxMatchesModel"},
	{"InFlight does not divert", "internal/flight/flight.go", "c.readers.Load() == 0", "true", "DelayedReader ./striped"},
	{"InFlight sums beginnings first", "internal/flight/flight.go", "ends := c.sum(Ended)\n\tloadBase()\n\treturn c.sum(Begun) - ends", "n := c.sum(Begun)\nreturn n - c.sum(Ended)", "WithinTheTruth ./striped"},
	{"InFlight adds plainly", "internal/flight/flight.go", "own[event%2].Add(1)", "cell.OwnerAdd(&own[event%2], 1)", "GuardsAShutdown -race ./striped"},
	{"bounds are exclusive", "internal/buckets/locator.go", "l.bounds[i] < v", "l.bounds[i] <= v", "LocatorMatches"},
	{"Quota refuses without a sweep", "striped/quota.go", "n-q.cacheSpace.Load() > q.pool.Load()", "true", "NeverRefuses"},
	{
		"Quota trusts a look during a move", "striped/quota.go",
		"tooLarge := n-q.cacheSpace.Load() > q.pool.Load()\n\tif tooLarge && version%2 == 0 && q.version.Load() == version",
		"pool := q.pool.Load()\nwait.Pause(20_000)\nif n-q.cacheSpace.Load() > pool && version >= 0", "WhileCachesClose",
	},
	{"Quota sweeps for every refusal", "striped/quota.go", "if tooLarge &&", "if false && tooLarge &&", "RefusalLeaves"},
	{"Quota takes without comparing", "striped/quota.go", "q.pool.CompareAndSwap(pool, pool-n) {", "q.pool.Add(-n); true {", "NeverGrants|OfOneExcludes"},
	{"SetLimit leaves caches open", "striped/quota.go", "q.closeCaches()\n\t// Any", "// Any", "QuotaMatchesModel"},
	{"Quota misses a surplus in the pool", "striped/quota_cache.go", "if pool <= limit {", "if true {", "RacingSetLimit"},
	{"Limit is not locked", "striped/quota.go", "q.lock.Lock() // SetLimit changes the pool first\n\tlimit := q.limit.Load()\n\tq.lock.Unlock()", "limit := q.limit.Load()", "LimitCovers"},
	{"Quota.String reads twice", "striped/json.go", "used, limit := q.Read()", "limit, used := q.Limit(), q.Used()", "StringIsOneState"},
	{"a waiter leaves the caches open", "striped/quota_wait.go", "if q.cacheSpace.Load() > 0 {", "if false {", "OldestFirst"},
	{"a cache opens beside a waiter", "striped/quota_cache.go", "if q.queued.Load() {", "if false {", "CachesStayOpen"},
	{"Release serves nobody", "striped/quota.go", "if q.queued.Load() {\n\t\tq.lock.Lock()", "if false {\nq.lock.Lock()", "NoWakeUpIsLost"},
	{"TryAcquire overtakes a waiter", "striped/quota.go", "q.findNext() != nil ||", "", "OldestFirst"},
	{"a waiter that gives up serves nobody", "striped/quota_wait.go", "q.leave(w)\n\t}\n\tq.serveAndUnlock()", "q.leave(w)\n}\nq.lock.Unlock()", "GivesUpServes"},
	{"a cancelled waiter keeps its units", "striped/quota_wait.go", "q.Release(n)", "", "BeatsTheRelease"},
	{"SetLimit forgets requests above the limit", "striped/quota.go", "q.setNext(q.waiters.First())", "", "KeepsItsPlace"},
	{"the pool ignores waiters", "striped/quota.go", " && q.queued.Load() {", " && false {", "OldestFirst"},
	{"Approx ignores falls", "striped/approx.go", " || lag <= -a.batch", "", "ApproxMatchesModel"},
	{"Approx flushes plainly", "striped/approx.go", "cell.BaseAdd(&a.estimate, lag)", "cell.OwnerAdd(&a.estimate, lag)", "ApproxLosesNothing"},
	{"Delete does not seal", "striped/map.go", "word.Swap(sealed)", "word.Load()", "DeleteTakesEachAddOnce"},
	{"a total can look sealed", "striped/map.go", " && old+n != sealed", "", "HotKeyTakesAnyAmount"},
	{"an add goes to a deleted base", "striped/map.go", "open := !c.cells.Closed()", "open := true", "DeleteTakesEachAddOnce|TurningHot"},
	{"Map overflows on a stale miss", "internal/index/index.go", "_, e := ix.find(hash, key)\n\tunchanged := version%2 == 0 &&", "_, e := ix.find(hash, key)\nunchanged := true ||", "NoMoreThanMaxKeys ./striped"},
	{"All meets a key twice", "internal/index/index.go", "e.inserted.Load() <= version", "version >= 0", "AllYields ./striped"},
	{"Ps share a cell", "internal/flight/flight.go", "Find(atomiccounter.ProcID())", "Find(atomiccounter.ProcID() / 2)", "OneCacheLine ./striped"},
	{"Map never shrinks", "internal/index/index.go", "8*slotsFor(s.live+1) < len(*s.table.Load())", "false", "ReturnTheirMemory ./striped"},

	{"a lane may overflow", "internal/tally/sketch.go", " && (word.Own()+n*unit)&laneGuards == 0", "", "SketchMatchesModel ./striped"},
	{"an eviction drops its counts", "internal/tally/sketch_cell.go", "s.addCount(layout.keyOf(octave, lane), count)", "_ = octave", "QuantilesAreWithin ./striped"},
	{"a Sketch forgets what was drained", "internal/tally/sketch_read.go", "s.history.corrections = buckets.Negate(buckets.Concat(0, inCells))", "", "SketchSnapshotsAreConsistent ./striped"},
	{"a Sketch's readers overlap", "internal/tally/sketch_read.go", "s.readers.Lock()\n\tdefer s.endRead()", "", "SketchSnapshotsAreConsistent ./striped"},
	{"drained extremes stay", "internal/tally/sketch_cell.go", "c.extremes.clear()", "", "QuantilesAreWithin ./striped"},
	{"racing Gets both insert", "internal/index/index.go", "fresh.Key); e != nil {", "fresh.Key); e != nil && false {", "RacingGets ./striped"},
	{"a lookup trusts the hash", "promcounter/promfast/vector.go", "if e != nil && hasValues(e.Key, values) {", "if e != nil {", "OneHash -C=../promcounter ./promfast"},
	{"the order keeps deleted series", "promcounter/promfast/family.go", "slices.DeleteFunc(merged, (*entry[M]).Removed)", "merged", "EachSeriesOnce|NoAddGoes -C=../promcounter ./promfast"},
	{"only a scrape drops deleted series", "promcounter/promfast/family.go", "o.update(nil)", "", "ReturnTheirMemory -C=../promcounter ./promfast"},
	{"scrapes share the order unlocked", "promcounter/promfast/family.go", "o.mu.Lock()\n\tdefer o.mu.Unlock()\n\tvar fresh", "var fresh", "EachSeriesOnce -race -C=../promcounter ./promfast"},
	{"exemplars are read unlocked", "promcounter/promfast/exemplar.go", "s.lock.lockToRead()\n\tdefer s.lock.endRead()", "", "ExemplarsStayWhole -race -C=../promcounter ./promfast"},
	{"a scrape applies no bucket limit", "promcounter/promfast/native.go", "h.remedy(&to.native)", "", "RemediesBesideWrites -C=../promcounter ./promfast"},
	{"a write applies no bucket limit", "promcounter/promfast/native.go", "\th.remedy(&r.native)", "", "BucketLimitBounds -C=../promcounter ./promfast"},
	{"the zero bucket leaves the sum", "promcounter/promfast/native.go", "h.counts.Observe(v, countAs, classic)", "h.counts.Observe(countAs, countAs, classic)", "WholeObservations -C=../promcounter ./promfast"},
	{"a wrapper keeps a deleted series", "promcounter/promfast/request_labels.go", "e != nil && !e.Removed()", "e != nil", "NoCountAfterADelete -C=../promcounter ./promfast"},
	{"a wrapper sends a status", "promcounter/promfast/recorder.go", "n, err := r.ResponseWriter.(io.ReaderFrom)", "r.ResponseWriter.WriteHeader(200)\nn, err := r.ResponseWriter.(io.ReaderFrom)", "NeverChangeTheResponse -C=../promcounter ./promfast"},
	{"a gauge loads its base first", "promcounter/promfast/gauge.go", "count := busy.counts.Read(func() { base = busy.base.load() })", "base = busy.base.load()\ncount := busy.counts.Read(func() {})", "BalancedGauge -C=../promcounter ./promfast"},
	{"a gauge's read straddles a Set", "promcounter/promfast/gauge.go", "defer busy.mu.Unlock()", "busy.mu.Unlock()\nfor range 3000 {}", "StraddleASet -C=../promcounter ./promfast"},
	{"expiry ignores a racing write", "promcounter/promfast/expiry.go", "hasExpired := !e.Removed() && e.Value.life.change(state, expired)", "for range 3000 {}\ne.Value.life.word.Store(uint32(expired))\nhasExpired := true", "LostToExpiry -C=../promcounter ./promfast"},
	{"expiry ignores a stalled write", "promcounter/promfast/expiry.go", "series.fingerprint() != w.fingerprint", "false", "StalledWrite -C=../promcounter ./promfast"},
	{"we write a family whose name is shared", "promcounter/promfast/harvest.go", "if n[name] > 1 {", "if false {", "AskedOnce -C=../promcounter ./promfast"},
	{"a nested registry is collected", "promcounter/promfast/registry.go", ", *Registry, *prometheus.Registry:", ":", "hang:RunTogether -C=../promcounter ./promfast"},
	{"a writer misses a split", "internal/index/shard.go", "isCurrent := ix.shards.Load() == set", "isCurrent := true", "FollowsASplit"},
	{"a split shows empty tables", "internal/index/shard.go", "\t\ts.used = s.live\n", "s.used = s.live\nix.publish(set, s, s.table.Load())\nfor range 3000 {}\n", "SplitHidesNoKey"},
	{"a scrape drops an exemplar", "promcounter/promfast/exemplar.go", "l.readsBegun.Load() == ended", "l.readsBegun.Load() >= ended", "ScrapeDropsNoExemplar -C=../promcounter ./promfast"},
	{"a series is made during a Reset", "promcounter/promfast/family.go", "f.sweeping.Lock()\n\tdefer f.sweeping.Unlock()", "", "ResetIsOneStep -C=../promcounter ./promfast"},
	{"readers share a ledger", "otelcounter/observe.go", "reader := readerOf(o)", "reader := readerOf(nil)", "OwnBooks -C=../otelcounter ."},

	{"an Int64 forgets what Swap took", "counter.go", "s.carried.Add(uint64(hook.Carry(old, n)))", "", "CountsWhatWasAdded ./internal/export"},
	{"a Float64 forgets its finite terms", "internal/tally/sumcell.go", "finitePlus(finitePart(sum), x)", "0", "CountsWhatWasAdded ./internal/export"},
	{"a Histogram forgets what Drain took", "internal/tally/histogram_read.go", "h.history.add(content.Buckets)", "", "CountsWhatWasAdded ./internal/export"},
	{"a Sketch's total lacks what Drain took", "internal/tally/sketch_read.go", "running total\n\t\t\ts.history.taken.Absorb(content)", "running total", "CountsWhatWasAdded ./internal/export"},
	{"a Window's total lacks what was set aside", "internal/tally/sketch_read.go", "s.history.taken.Absorb(content)", "", "StalledReader|LostAside"},
	{"a total overlaps a Drain", "internal/tally/histogram_read.go", "h.readers.Lock()\n\tdefer h.endRead()", "", "BesideWritesAndDrains ./internal/export"},
	{"a delta's sum goes on from the last", "internal/tally/total.go", "if forDeltas ||", "if false &&", "OutlierSpoils ./internal/export"},
	{"a counter follows a negative add", "internal/export/kinds.go", "now > peak", "now != peak", "EachChangeOfANumber"},
	{"a collection posts a removed key", "internal/export/book.go", "if life.Removed() {", "if false {", "CountedOnce"},
	{"Delete ignores a posting", "internal/export/archive.go", "b.postings[key.Life] != nil || ", "", "DeletesBesideCollections"},
	{"a series ends in mid-delete", "internal/export/feed.go", "c.keepSeriesOfMissingKeys()", "", "KeepsItsSeries"},
	{"a dropped exporter still listens", "internal/hook/listeners.go", "runtime.AddCleanup(s, s.list.remove, member)", "_ = runtime.GC", "StopsListening ./internal/export"},
	{"a Vec that is added again counts twice", "internal/export/ledger.go", "feed.takeOver(first)", "", "AddedAgain -C=../otelcounter ."},
	{"a key takes its total to a new series", "internal/export/ledger.go", "p.share == unposted && !a.hasSum", "!a.hasSum", "CountsWhatWasAdded"},
	{"a key returns to its series whole", "internal/export/ledger.go", "p.share == whole && a.only == p", "a.only == p", "ReturnsToTheOverflow"},
	{"series past the limit are dropped", "internal/export/ledger.go", "l.moveToOverflow(a)", "", "CountsWhatWasAdded"},
	{"an unreadable key is forgotten", "internal/export/collection.go", "return r, ErrNil", "p.last = r.now\nreturn r, ErrNil", "UnreadableKey"},
	{"a removed metric gets no last turn", "otelcounter/producer.go", "turns = append(turns, m.takeTurn())", "", "OnceMore -C=../otelcounter ."},

	{"Push stores", "stack/stack.go", "if s.replaceHead(top, n) {", "if s.head.Store(n); true {", "ComesOutOnce"},
	{"Pop stores", "stack/stack.go", "if s.replaceHead(n, n.peekNext()) {", "if s.head.Store(n.peekNext()); true {", "ComesOutOnce"},
	{"Pop leaves next", "stack/stack.go", "*n = node[T]{}", "n.value = *new(T)", "HeapHolds"},
	{"Pop leaves the value", "stack/stack.go", "*n = node[T]{}", "n.next = nil", "Collectable"},
	{"Ps share a slab", "stack/slab.go", "own := &(*byP)[p]", "own := &(*byP)[0]", "ComesOutOnce"},

	{"the holder is not pinned", "internal/wait/lock.go", "word|held) {\n", "word|held) {\nrt.Unpin()\nfor range 4000 {}\nrt.Pin()\n", "NeverSetAside"},
	{"preemption is not renewed", "internal/rt/preempt.go", "{ weakPointer.Value() }", "{}", "RenewPreemption"},
	{"the lock does not exclude", "internal/wait/lock.go", "if word&held != 0 {", "if false {", "LockExcludes"},

	{"sleepers do not look again", "queue/gate.go", "if !t.ready(ahead) {", "if !t.ready(ahead) || true {", "hang:Races|PingPong"},
	{"a wake-up is not passed on", "queue/gate.go", "left.sleepers() > 0", "left.sleepers() > 99", "RacesInABubble"},
	{"a cancelled sleeper keeps its wake-up", "queue/gate.go", "left.sleepers() > 0 &&", "err == nil && left.sleepers() > 0 &&", "RacesInABubble/a_cancelled"},
	{"a woken pusher is not counted", "queue/gate.go", "err = t.try(true)", "g.add(-oneSleeper)\nerr = t.try(true)\ng.add(oneSleeper)", "PollerNeverTakes"},
	{"a push ignores its context", "queue/shard.go", "if wait.Done(done) {", "if false {", "CancellationBeats"},
	{"a pop ignores its context", "queue/shard.go", " && !wait.Done(done) {", " {", "CancellationBeats"},
	{"a push reads closed only once", "queue/shard.go", "will come.\n\t\tif s.closed.Load() {", "will come.\ns.tail.unlock()\nwait.Pause(20_000)\ns.tail.lock.Lock()\nif false {", "Races/Close|PollerMisses"},
	{"a locked tail looks empty", "queue/turn.go", "tail != head || !atRest", "tail != head || !atRest && false", "Races/Close_and_a_push|PollerMisses"},
	{"a burst wakes one at a time", "queue/gate.go", "state/oneWakeUp < state%oneWakeUp", "0 < state && state < oneWakeUp", "BurstWakes"},
	{"a batch wakes one pusher", "queue/shard.go", "pushers.signal(count)", "pushers.signal(1)", "BurstWakes"},
	{"Close leaves pushers asleep", "queue/queue.go", "q.producers[i].shard.pushers.signal(everyone)", "_ = i", "SleepUntilNeeded"},
	{"one scan proves the queue empty", "queue/turn.go", "return empty && pushedLater == pushed &&", "return pushedLater+pushed >= 0 &&", "TryPopFailsOnly"},
	{"the rotation stands still", "queue/turn.go", "next != rotation {", "next > shards {", "NoShardStarves"},
	{"a turn has a fixed length", "queue/turn.go", "return min(head+length, tail)", "return min(head+longestTurn*length, tail)", "QuietValue"},
	{"used segments are all kept", "queue/segment.go", "kept := max(2, keptBytes/s.bytes)", "kept := uint64(99)", "GivesMemoryBack"},
	{"TryPush takes a sleeper's slot", "queue/producer.go", "&v, leaveAll)", "&v, leaveNone)", "IsNotOvertaken"},
	{"Push takes the oldest sleeper's slot", "queue/producer.go", "&v, leaveOne)", "&v, leaveNone)", "LeavesASlot"},

	{"Lock barges into a hand-off", "mutex/acquire.go", "without(locked | starving)", "without(locked)", "Scenarios"},
	{"a done context locks", "mutex/mutex.go", "if acquired && wait.Done(done) { // the last", "if false { // the last", "CancellationBeats"},
	{"a faulty Unlock leaves it locked", "mutex/mutex.go", "m.clear(locked)", "", "LeavesItIntact"},
	{"nobody starves", "mutex/waiter.go", ">= w.Value.starvesAt", "< 0", "NotStarved"},
	{"a hand-off does not yield", "mutex/waiter.go", "rt.YieldToWoken()", "", "RunsTheNewHolder"},
	{"spinners ignore waiters", "mutex/acquire.go", "m.checkOnWaiters()", "", "Scenarios/starvation"},
	{"dispatch gives way to bargers", "mutex/dispatch.go", "if firstStarves { //", "if false { //", "Scenarios/starvation"},
	{"starvation never ends", "mutex/dispatch.go", "if waiterStarves && next.has(waiters)", "if next.has(waiters)", "Scenarios/starvation"},
	{"a loser goes to the back", "mutex/acquire.go", "PushFront(w)", "PushBack(w)", "Scenarios/a_loser"},
	{"a waiter parks at a free lock", "mutex/acquire.go", "if old.free() {\n", "if false {\n", "ParksOnly"},
	{"a cancelled waiter keeps the lock", "mutex/acquire.go", "m.Unlock()", "", "Scenarios/cancelled"},
	{"a cancelled waiter keeps woken", "mutex/acquire.go", "m.clear(woken)", "", "Scenarios/cancelled"},
	{"a writer ignores the cells", "mutex/rwcells.go", "rw.cells.Close()*oneReader", "rw.cells.Close()*0", "OnlyFrequentReaders"},
	{"an add ignores the seal", "internal/users/users.go", "own.count.Add(n) > sealedBelow", "own.count.Add(n) != sealedBelow", "TakenOrRefused -tags=purego ./internal/users"},
	{"the assembly ignores the seal", "internal/users/plain_amd64.s", "SETGT", "SETNE", "TakenOrRefused"},
	{"Close makes no barrier", "internal/users/users.go", "\tbarrier()\n", "", "TakenOrRefused$"},
	{"Close does not wait for an add", "internal/users/users.go", "own.busy.Load() != 0", "own.busy.Load() > 1", "AddUnderWay"},
	{"a plain add is never busy", "internal/users/plain_amd64.s", "MOVL $0x00000001, userCell_busy+0(DI)\n\tCMPQ DX, Cells_open+0(AX)\n\tJNE  closed", "CMPQ DX, Cells_open+0(AX)\nJNE closed\nMOVL $1000, CX\nspin:\nPAUSE\nDECL CX\nJNE spin", "TakenOrRefused$"},
	{"a plain add does not look again", "internal/users/plain_amd64.s", "JNE  closed", "", "TakenOrRefused$"},
	{"nothing replaces a refused barrier", "internal/users/plain.go", "runtime.ReadMemStats(new(runtime.MemStats))", "_ = runtime.GC", "RefusesLater"},
	{"a gate's cells open after its Close", "striped/gate.go", "g.isClosed() || g.cells.AreEnough()", "g.cells.AreEnough()", "DoNotOpenAfterClose"},
	{"a gate seals its word before the bias", "striped/gate.go", "g.remaining.Store(closingBias)\n\tword := g.word.Swap(users.Sealed)", "word := g.word.Swap(users.Sealed)\nwait.Pause(200_000)\ng.remaining.Store(closingBias)", "hang:ExactlyOneCall"},
	{"a gate shows the detector no Leave", "striped/gate.go", "rt.Release(g.departures())\n\t\trt.HideOrder()", "rt.HideOrder()", "LeaveHappensBefore -race ./striped"},
	{"a shard is claimed with a store", "striped/shards.go", "return atomic.CompareAndSwapUint32(&sh.held, 0, 1)", "atomic.StoreUint32(&sh.held, 1); return true", "ShardsLoseNoWrite"},
	{"Do frees a shard that All waits for", "striped/shards.go", "return sh.isAwaited.Load() || s.wantsAShard.Load()", "return s.wantsAShard.Load()", "AheadOfALaterDo"},
	{"a woken Do offers no shard", "striped/shards_wait.go", "keepOffering(&s.wantsAShard, s.offerAny) // shards", "// shards", "EachFreedShard"},
	{"a parked waiter never tries again", "striped/shards_wait.go", "time.AfterFunc(lastTryAfter,", "time.AfterFunc(time.Hour,", "FreedUnseen"},
	{"readers spread out past a writer", "mutex/rwcells.go", " && rw.writers.TryLock()\n\tif !locked {\n\t\treturn\n\t}\n\tdefer rw.writers.Unlock()", "\nif !locked {\nreturn\n}\nfor range 30_000 {}", "hang:Scenarios/readers_and_writers_exclude"},
	{"a reader parks after the Unlock", "mutex/rwwait.go", "s&phase == phaseSeen;", "true;", "MissesTheUnlock"},
	{"a writer does not wait for readers", "mutex/rwwait.go", "gate.Lock()\n\t\t\treturn", "return", "hang:Scenarios/readers_and_writers_exclude"},
	{"parked readers are never handed the lock", "mutex/rwwait.go", "starved || !slow", "starved && false || !slow", "DelaysTheHandOff"},
	{"the last to cancel leaves starving", "mutex/state.go", "return s.without(starving)", "return s", "Scenarios/cancelled"},
}
