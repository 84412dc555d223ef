package main

// A row sets one of ours against the best of some peers.
type row struct {
	label     string
	benchmark string // its name, without Benchmark and the impl
	peers     string // separated by spaces
	ours      string // if not "ours"
	unit      string // if not ns/op
}

func timeOf(label, benchmark, peers string) row {
	return row{label: label, benchmark: benchmark, peers: peers}
}

func bytesOf(label, benchmark, peers string) row {
	return timeOf(label, benchmark, peers).in(bytesEach)
}

func (r row) by(ours string) row {
	r.ours = ours
	return r
}

func (r row) in(unit string) row {
	r.unit = unit
	return r
}

var peerNames = map[string]string{
	"atomic":           "atomic",
	"cas":              "atomic",
	"mutex":            "mutex",
	"sync":             "sync.Mutex",
	"model-mhash":      "M-hash model",
	"victoria":         "VictoriaMetrics",
	"prometheus":       "Prometheus",
	"native":           "its own",
	"hdr":              "HdrHistogram",
	"rwmutex":          "sync.RWMutex",
	"summary":          "Prometheus's Summary",
	"locked":           "our locked cells",
	"mutex-for-each-P": "mutexes",
	"treiber":          "textbook",
}

// These are in the README too.
var (
	addAlone      = timeOf("`Add`, 1 goroutine", "Add/goroutines=1", "atomic xsync")
	add           = timeOf("`Add`, 16", "Add/goroutines=16", "atomic xsync")
	local         = timeOf("`Local.Inc`, 16", "Add/goroutines=16", "atomic xsync").by("ours-local")
	sketchAlone   = timeOf("`Sketch`, four decades, 1", "Sketch/values=four-decades/goroutines=1", "hdr victoria")
	sketch        = timeOf("`Sketch`, four decades, 16", "Sketch/values=four-decades/goroutines=16", "hdr victoria")
	vecAlone      = timeOf("`Vec.Get(k).Inc()`, 64 struct keys, 1", "Vec/struct/keys=64/goroutines=1", "xsync")
	promfastAlone = timeOf("`WithLabelValues(a, b, c).Inc()`, 10 series, 1", "Promfast/WithLabelValues.Inc/series=10/goroutines=1", "prometheus")
	promfast      = timeOf("The same, 16", "Promfast/WithLabelValues.Inc/series=10/goroutines=16", "prometheus")
	queue         = timeOf("`Queue`, 8 to 8", "Queue/bytes=8/work=0s/8-to-8", "channel")
	stackAlone    = timeOf("`Stack`, push and pop, 1", "Stack/bytes=8/work=0s/goroutines=1", "mutex treiber")
	stack         = timeOf("`Stack`, push and pop, 16", "Stack/bytes=8/work=0s/goroutines=16", "mutex treiber")
	mutexAlone    = timeOf("`Mutex`, lock and unlock, 1", "Mutex/goroutines=1", "sync")
	mutex         = timeOf("`Mutex`, lock and unlock, 8", "Mutex/goroutines=8", "sync")
	readLockAlone = timeOf("`RLock` and `RUnlock`, 1", "RWMutex/write-every=0/goroutines=1", "rwmutex xsync")
	readLock      = timeOf("`RLock` and `RUnlock`, 16", "RWMutex/write-every=0/goroutines=16", "rwmutex xsync")
	overhead      = timeOf("**Total overhead of metrics**, with promhttp's middleware", "Overhead/OpenMetrics", "prometheus")
	ownOverhead   = timeOf("Total overhead of metrics, with the service's own middleware", "Overhead/own-middleware", "prometheus")
	overheadHeap  = bytesOf("Its live heap", "Overhead/OpenMetrics", "prometheus")
	quietCounter  = bytesOf("`Int64`, cold, 128 Ps", "Bytes/procs=128/Int64/cold", "xsync prometheus")
	quietSketch   = bytesOf("`Sketch` in a `Vec`, 10 values, 192 Ps", "SeriesBytes/procs=192/native", "prometheus")
	quietPromfast = bytesOf("`promfast` counter, three labels, 192 Ps", "PromfastBytes/procs=192/counter", "prometheus")
)

// A table is filled in after its name's marker in docs/benchmarks.md.
type table struct {
	name string
	rows []row
}

var tables = []table{
	{"Int64", []row{
		addAlone, add,
		timeOf("`Add`, 16, generic tier", "Add/goroutines=16", "atomic xsync").by("ours-generic"),
		timeOf("`Add`, 2,000, 64 Ps", "Add/goroutines=2000/procs=64", "atomic xsync"),
		local,
		timeOf("`Add`, cold, 1", "ColdWrite/Int64/goroutines=1", "atomic"),
		timeOf("A counter's first `Add`", "ColdInt64/first-add", "atomic"),
		timeOf("`Add` in a table of 128-byte entries: 1,000, 16", "Table/entries=1000/goroutines=16", "atomic"),
		timeOf("16,384 entries, 16", "Table/entries=16384/goroutines=16", "atomic"),
		timeOf("262,144 entries, 16", "Table/entries=262144/goroutines=16", "atomic"),
		timeOf("4 million entries, 1", "Table/entries=4194304/goroutines=1", "atomic"),
		timeOf("`Read`, cold", "ColdInt64/read", "atomic"),
		timeOf("`Read`, 64 Ps", "Read/procs=64", "atomic"),
		timeOf("Passing a cache line to the other core", "LinePass/goroutines=2", "").by("floor-line"),
	}},
	{"Float64", []row{
		timeOf("`Float64.Add`, 1", "Float64/Add/goroutines=1", "expvar prometheus"),
		timeOf("`Float64.Add`, 16", "Float64/Add/goroutines=16", "expvar prometheus"),
		timeOf("`Float64.Add`, cold, 1", "ColdWrite/Float64/goroutines=1", "expvar"),
		timeOf("The same, to one of a million", "ColdValues/Float64/values=1000000", "expvar"),
		timeOf("`Max`, rising values, 16", "Max/values=rising/goroutines=16", "cas"),
		timeOf("`InFlight`, `Inc` and `Dec`, 1", "InFlight/Inc+Dec/goroutines=1", "atomic xsync"),
		timeOf("`InFlight`, `Inc` and `Dec`, 16", "InFlight/Inc+Dec/goroutines=16", "atomic xsync"),
		timeOf("`InFlight.Inc`, cold, one of 1,000", "ColdValues/InFlight/values=1000", "atomic"),
		timeOf("`Quota`, cold, one of 1,000", "ColdValues/Quota/values=1000", "cas"),
		timeOf("`Quota`, acquire and release, 1", "Quota/free=10000/goroutines=1", "atomic"),
		timeOf("`Quota`, acquire and release, 16", "Quota/free=10000/goroutines=16", "atomic"),
		timeOf("`Quota.Acquire`, room to spare, 16", "Acquire/limit=10000/goroutines=16", "semaphore channel"),
		timeOf("`Approx.Add`, 16", "Approx/Add/goroutines=16", "atomic xsync"),
	}},
	{"Histogram", []row{
		timeOf("`Histogram`, 11 bounds, 1", "Histogram/bounds=11/goroutines=1", "prometheus victoria"),
		timeOf("`Histogram`, 11 bounds, 16", "Histogram/bounds=11/goroutines=16", "prometheus victoria"),
		timeOf("`Histogram`, cold, one of 1,000", "ColdValues/Histogram/values=1000", "prometheus"),
		sketchAlone, sketch,
		timeOf("`Sketch`, twelve decades, 1", "Sketch/values=twelve-decades/goroutines=1", "hdr victoria"),
		timeOf("`Window`, 16", "Window/Observe/goroutines=16", "summary"),
		timeOf("`Map.Add`, 64 strings, 16", "Map/Add/keys=64/goroutines=16", "xsync expvar"),
		vecAlone,
		timeOf("`Vec.Get(k).Inc()`, 100,000 strings, 16", "Vec/string/keys=100000/goroutines=16", "xsync"),
	}},
	{"promfast", []row{
		promfastAlone, promfast,
		timeOf("The same, 10,000 series, 1", "Promfast/WithLabelValues.Inc/series=10000/goroutines=1", "prometheus"),
		timeOf("`Inc` on a kept child, 16", "Promfast/Inc/series=1/goroutines=16", "prometheus"),
		timeOf("A gauge's `Inc` and `Dec`, 1", "Gauge/Inc+Dec/goroutines=1", "prometheus"),
		timeOf("The same, 16", "Gauge/Inc+Dec/goroutines=16", "prometheus"),
		timeOf("A gauge's `Set` and `Inc` in turn, 1", "Gauge/Set+Inc/goroutines=1", "prometheus"),
		timeOf("`WithLabelValues(a, b).Observe`, both kinds of bucket, 1", "Promfast/both-kinds/series=10/goroutines=1", "prometheus"),
		timeOf("The same, 16", "Promfast/both-kinds/series=10/goroutines=16", "prometheus"),
	}},
	{"Service", []row{
		timeOf("Three wrappers around an empty handler, 1", "Middleware/goroutines=1", "prometheus"),
		timeOf("The same behind gin's kind of writer, 16", "Routers/gin/goroutines=16", "prometheus"),
		timeOf("The same with a label and an exemplar from the context, 1", "Routers/label-and-exemplar/goroutines=1", "prometheus"),
		timeOf("A scrape of 3,000 series, text, gzip: our handler alone", "Page/text/series=3000", "prometheus").by("ours-handler"),
		timeOf("With our metrics too", "Page/text/series=3000", "prometheus").by("ours-metrics"),
		timeOf("With our registry too", "Page/text/series=3000", "prometheus"),
		timeOf("The same in protobuf: our handler alone", "Page/protobuf/series=3000", "prometheus").by("ours-handler"),
		timeOf("With our metrics too", "Page/protobuf/series=3000", "prometheus").by("ours-metrics"),
		timeOf("With our registry too", "Page/protobuf/series=3000", "prometheus"),
		timeOf("A registry, 20 gauges and a handler for each scrape", "SmallUse/registry-for-each-request", "prometheus"),
		overhead, overheadHeap,
		ownOverhead,
		timeOf("A request from wrk, over loopback", "Loopback/series=10000", "prometheus"),
	}},
	{"Exports", []row{
		timeOf("`Gather` of `promfast` counters, in the client's registry", "PromfastGather/counter/series=10000", "prometheus"),
		timeOf("A `Map`, to Prometheus", "Scrape/Prometheus/series=10000", "native"),
		timeOf("A `Map`, to OpenTelemetry", "Scrape/OpenTelemetry/series=10000", "native"),
		timeOf("A `Map`, to expvar", "Scrape/expvar/series=10000", "native"),
	}},
	{"Queue", []row{
		queue,
		timeOf("`Queue`, 8 to 8, 1 µs of work", "Queue/bytes=8/work=1µs/8-to-8", "channel"),
		timeOf("`Queue`, 8 to 8, capacity 1", "Queue/bytes=8/work=0s/8-to-8/capacity=1", "channel"),
		timeOf("`Queue`, 8 to 8, hogs, capacity 16", "BusyQueue/8-to-8/capacity=16/procs=2/hogs=16", "channel"),
		timeOf("`Queue`, a burst starts 5,000 pushers, capacity 16, 4 hogs", "Burst/pushers/capacity=16/goroutines=5000/procs=2/hogs=4", "channel"),
		stackAlone, stack,
		timeOf("`Stack`, 16, 100 ns of work", "Stack/bytes=8/work=100ns/goroutines=16", "mutex treiber"),
	}},
	{"Mutex", []row{
		mutexAlone, mutex,
		timeOf("`Mutex`, 8, 100 ns of work outside", "Mutex/goroutines=8/inside=0s/outside=100ns", "sync"),
		timeOf("`LockContext`, 8", "LockContext/goroutines=8", "channel semaphore"),
		readLockAlone, readLock,
		timeOf("`RWMutex`, 16, one write in 1,000", "RWMutex/write-every=1000/goroutines=16", "rwmutex xsync"),
		timeOf("`RWMutex`, 16, one write in 100", "RWMutex/write-every=100/goroutines=16", "rwmutex"),
		timeOf("`RWMutex`, 16, one write in 10", "RWMutex/write-every=10/goroutines=16", "rwmutex xsync"),
		timeOf("512 read locks, skewed keys, one write in 1,000, 1", "ShardedRWMutex/locks=512/goroutines=1", "rwmutex"),
		timeOf("A writer's p99 wait, beside a reader", "WriterWait/p99", "rwmutex"),
		timeOf("A read lock in plain cells, against locked ones, 16", "UserModes/RLock+RUnlock/goroutines=16", "locked").by("plain"),
		timeOf("`Gate`, `Enter` and `Leave`, 1", "Gate/Enter+Leave/goroutines=1", "atomic"),
		timeOf("The same, 16", "Gate/Enter+Leave/goroutines=16", "atomic"),
		timeOf("`Shards.Do`, 1", "Shards/Do/goroutines=1", "mutex"),
		timeOf("`Shards.Do`, 16", "Shards/Do/goroutines=16", "mutex"),
		timeOf("The same, against a padded mutex for each P", "Shards/Do/goroutines=16", "mutex-for-each-P"),
	}},
	{"Memory", []row{
		quietCounter,
		bytesOf("`Int64`, hot, 128 Ps", "Bytes/procs=128/Int64/hot", "xsync"),
		bytesOf("`Histogram`, 11 bounds, cold, 128 Ps", "Bytes/procs=128/Histogram/cold", "prometheus"),
		bytesOf("`Histogram`, 11 bounds, hot, 128 Ps", "Bytes/procs=128/Histogram/hot", "prometheus"),
		quietSketch,
		quietPromfast,
	}},
}

var generations = []row{
	{label: "No work", benchmark: "Generations/goroutines=8"},
	{label: "100 ns of work outside", benchmark: "Generations/goroutines=8/inside=0s/outside=100ns"},
	{label: "100 µs of work inside", benchmark: "Generations/goroutines=8/inside=100µs/outside=0s"},
	{label: "Longest wait behind a greedy goroutine", benchmark: "Generations/longest-polite-wait"},
}

var headlines = []struct {
	label                    string
	alone, contended, memory row
	fixedMemory              string // where a benchmark would only repeat a type's size
}{
	{label: "`Int64.Add`, one counter", alone: addAlone, contended: add, memory: quietCounter},
	{label: "`Local.Inc`, a handle for each goroutine", alone: addAlone.by("ours-local"), contended: local, fixedMemory: "250 B a handle"},
	{label: "`Sketch.Observe`, one sketch", alone: sketchAlone, contended: sketch, memory: quietSketch},
	{label: "`promfast`: `WithLabelValues(a, b, c).Inc()`", alone: promfastAlone, contended: promfast, memory: quietPromfast},
	{label: "`promfast`: a service's total overhead of metrics, with promhttp's middleware, for 100,000 requests and a scrape, on 1 P", contended: overhead, memory: overheadHeap},
	{label: "The same, with the service's own middleware", contended: ownOverhead, memory: bytesOf("", "Overhead/own-middleware", "prometheus")},
	{label: "`RWMutex`: a read lock and an unlock", alone: readLockAlone, contended: readLock, fixedMemory: "96 B"},
	{label: "`Queue`: a push and a pop; contended, 8 to 8", alone: timeOf("", "Queue/push-then-pop/goroutines=1", ""), contended: queue, fixedMemory: "12 kB, and values"},
	{label: "`Stack`: a push and a pop", alone: stackAlone, contended: stack, fixedMemory: "1 kB for each P, and values"},
	{label: "`Mutex`: a lock and an unlock; contended, 8", alone: mutexAlone, contended: mutex, fixedMemory: "16 B"},
}
