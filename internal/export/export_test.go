package export

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/striped"
)

const (
	keys     = 12
	maxKeys  = 9
	overflow = "overflow"
)

// A subject is a keyed metric, and a ledger that follows it. Its amounts are whole numbers.
type subject struct {
	add     func(key, n int) (overflowed bool)
	reset   func(key int) // for an absent key, it resets the overflow
	delete  func(key int)
	collect func() map[string]float64
}

// seriesOf gives each key's series. For "", the label function fails.
type seriesOf map[int]string

func (s seriesOf) values(key int) []string {
	if s[key] == "" {
		panic("no label")
	}
	return []string{s[key]}
}

func collecting[F, V any](source Source[int, F], kind Kind[F, V], options Options, labels seriesOf, amount func(V) float64) func() map[string]float64 {
	labeller, _ := NewValues(source, 1, labels.values)
	feed := NewFeed(source, kind, labeller)
	ledger := NewLedger[[]string](kind, options)
	return func() map[string]float64 {
		_ = ledger.Collect(time.Now(), feed)
		totals := map[string]float64{}
		for _, a := range ledger.Accounts {
			totals[a.Labels[0]] = amount(a.Total)
		}
		if ledger.Overflowed() {
			totals[overflow] = amount(ledger.Overflow.Total)
		}
		return totals
	}
}

func vecOf[M, V any](newMetric func() *M, kind Kind[M, V], add func(*M, int), reset func(*M), amount func(V) float64) func(Options, seriesOf) subject {
	return func(options Options, labels seriesOf) subject {
		v := striped.NewVec[int](maxKeys, newMetric)
		return subject{
			add: func(key, n int) bool {
				add(v.Get(key), n)
				return v.Get(key) == v.Overflow()
			},
			reset: func(key int) {
				metric, ok := v.Lookup(key)
				if !ok {
					metric = v.Overflow()
				}
				reset(metric)
			},
			delete:  func(key int) { v.Delete(key) },
			collect: collecting(Field(v, func(m *M) *M { return m }), kind, options, labels, amount),
		}
	}
}

func asFloat[N Number](n N) float64 { return float64(n) }

// agreed returns the amount that each of a total's parts gives, or NaN if they differ.
func agreed(amounts ...float64) float64 {
	if slices.Min(amounts) != slices.Max(amounts) {
		return math.NaN()
	}
	return amounts[0]
}

// Histograms and sketches observe 1 and 4 for each unit.
var subjects = map[string]func(Options, seriesOf) subject{
	"Int64": vecOf(nil, Int64(true),
		func(c *atomiccounter.Int64, n int) { c.Add(int64(n)) }, func(c *atomiccounter.Int64) { c.Set(min(0, c.Read()%3-1)) }, asFloat),
	"Float64": vecOf(nil, Float64(true),
		func(f *striped.Float64, n int) { f.Add(float64(n)) }, func(f *striped.Float64) { f.Add(math.NaN()); f.Set(0) }, asFloat),
	"Histogram": vecOf(striped.MustHistogram([]float64{2}).New, Histogram(),
		func(h *striped.Histogram, n int) { h.ObserveN(1, uint64(n)); h.ObserveN(4, uint64(n)) },
		func(h *striped.Histogram) { h.Drain() },
		func(h HistogramTotal) float64 {
			amounts := []float64{float64(h.Content.Count) / 2, h.Content.Sum / 5}
			for _, n := range h.Content.Buckets {
				amounts = append(amounts, float64(n))
			}
			return agreed(amounts...)
		}),
	"Sketch": vecOf(nil, Sketch(),
		func(s *striped.Sketch, n int) { s.ObserveN(1, uint64(n)); s.ObserveN(4, uint64(n)) },
		func(s *striped.Sketch) { s.Drain() },
		func(s SketchTotal) float64 {
			amounts := []float64{float64(s.Content.Count) / 2, s.Content.Sum / 5}
			for _, bucket := range s.Content.Positive {
				amounts = append(amounts, float64(bucket.Count))
			}
			if s.Content.Check() != nil {
				return math.NaN()
			}
			return agreed(amounts...)
		}),
	"Map": func(options Options, labels seriesOf) subject {
		m := striped.NewMap[int](maxKeys)
		return subject{
			add: func(key, n int) bool {
				m.Add(key, int64(n))
				return m.Read(key) == 0
			},
			reset:   func(int) { m.DrainOverflow() },
			delete:  func(key int) { m.Delete(key) },
			collect: collecting(Map(m), MapEntries(true), options, labels, asFloat),
		}
	},
}

func TestBackendCountsWhatWasAdded(t *testing.T) {
	testkit.SkipUnderRace(t)
	for name, create := range subjects {
		for _, options := range []Options{{}, {Deltas: true}, {Limit: 3}, {Limit: 3, Deltas: true}, {ShowsIdleOverflow: true}} {
			t.Run(fmt.Sprintf("%s/%+v", name, options), func(t *testing.T) {
				for seed := range uint64(60) {
					play(t, rand.New(rand.NewPCG(seed, 1)), create, options)
				}
			})
		}
	}
}

// play compares the ledger with a model in which each key holds what it has gained since
// the last collection, and a collection credits that to the key's series of the moment.
func play(t *testing.T, random *rand.Rand, create func(Options, seriesOf) subject, options Options) {
	labels := seriesOf{}
	names := []string{"", "a", "b", "c", "d", "e", "f"}[:2+random.IntN(6)]
	relabel := func(key int) { labels[key] = names[random.IntN(len(names))] }
	for key := range keys {
		relabel(key)
	}
	s := create(options, labels)
	const overflowKey = -1
	gained := map[int]float64{}
	keysInUse := 1 + random.IntN(keys)
	if random.IntN(4) == 0 {
		keysInUse = 1 // so that a series has one key alone
	}
	var last map[string]float64
	for step := 0; step < 200 && !t.Failed(); step++ {
		key := random.IntN(keysInUse)
		switch op := random.IntN(10); {
		case op < 4:
			n := 1 + random.IntN(3)
			overflowed := s.add(key, n)
			if overflowed {
				key = overflowKey
			}
			gained[key] += float64(n)
		case op < 6:
			s.reset(key)
		case op < 7:
			s.delete(key)
		case op < 8:
			relabel(key)
		default:
			totals := s.collect()
			rises := maps.Clone(totals)
			for key, n := range gained {
				series := labels[key]
				if _, shown := totals[series]; series == "" || options.Limit > 0 && !shown {
					series = overflow
				}
				rises[series] -= n
			}
			for series, rise := range rises {
				if rise != last[series] {
					t.Errorf("step %d: series %s is off by %v", step, series, rise-last[series])
				}
			}
			if !options.Deltas {
				last = totals
			}
			clear(gained)
		}
	}
}

func TestKeyThatReturnsToTheOverflowBringsOnlyItsRise(t *testing.T) {
	labels := seriesOf{}
	s := subjects["Int64"](Options{}, labels)
	var totals map[string]float64
	for _, labels[0] = range []string{"", "a", ""} {
		s.add(0, 1)
		totals = s.collect()
	}
	testkit.Equal(t, "the overflow", totals[overflow], 2)
}

// following returns a function that collects a lone metric, and returns its one account.
func following[F, V any](metric *F, kind Kind[F, V], options Options) func() *Account[V, struct{}] {
	feed := NewFeed(Lone(metric), kind, NoLabels[struct{}]{})
	ledger := NewLedger[struct{}](kind, options)
	return func() *Account[V, struct{}] {
		_ = ledger.Collect(time.Now(), feed)
		return ledger.Accounts[0]
	}
}

func TestWhatEachChangeOfANumberCounts(t *testing.T) {
	var c atomiccounter.Int64
	var f striped.Float64
	integer := following(&c, Int64(true), Options{})
	float := following(&f, Float64(true), Options{})
	for _, step := range []struct {
		what            string
		set, add, total int64
	}{
		{"a first add", 0, 100, 100},
		{"a Set that raises", 130, 0, 130},
		{"a Set that lowers", 20, 0, 150},
		{"a Set below zero", -7, 2, 152},
		{"a Set from below zero", 3, 0, 155},
		{"a negative add", 3, -10, 155},
		{"adds that stay below the peak", -7, 4, 155},
		{"adds that pass the peak", -3, 7, 156},
	} {
		c.Set(step.set)
		c.Add(step.add)
		f.Set(float64(step.set))
		f.Add(float64(step.add))
		testkit.Equal(t, "the Int64 after "+step.what, integer().Total, step.total)
		testkit.Equal(t, "the Float64 after "+step.what, float().Total, float64(step.total))
	}
	for i, poison := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		f.Add(poison)
		f.Add(1)
		testkit.Equal(t, "the Float64 while it is not finite", float().Total, float64(157+2*i))
		f.Set(poison)
		f.Add(1)
		f.Set(0)
		testkit.Equal(t, "the Float64 once it is cured", float().Total, float64(158+2*i))
	}
	f.Add(10)
	f.Add(math.NaN())
	f.Set(20)
	testkit.Equal(t, "the Float64 after a Set above its finite terms", float().Total, 162+20)
}

func TestOutlierSpoilsOnlyItsOwnDelta(t *testing.T) {
	h := striped.MustHistogram([]float64{1})
	var s striped.Sketch
	histogram := following(h, Histogram(), Options{Deltas: true})
	sketch := following(&s, Sketch(), Options{Deltas: true})
	testkit.Heat(h, func() { h.Observe(0) })
	testkit.Heat(&s, func() { s.Observe(0) })
	for _, outlier := range []float64{1e18, 1e300, 1e200, math.MaxFloat64, math.MaxFloat64, math.Inf(1), math.Inf(-1), math.NaN()} {
		for _, v := range []float64{outlier, 0x1p-40} {
			const n = 64
			for range n {
				h.Observe(v)
				s.Observe(v)
			}
			testkit.Equal(t, "the histogram's delta", fmt.Sprint(histogram().Total.Content.Sum), fmt.Sprint(n*v))
			if sum := sketch().Total.Content.Sum; math.Abs(v) <= math.MaxFloat64 {
				testkit.Equal(t, "the sketch's delta", sum, n*v)
			}
		}
	}
}

func TestDeltasLeaveTheValueAsItIs(t *testing.T) {
	h := striped.MustHistogram([]float64{1})
	collect := following(h, Histogram(), Options{Deltas: true})
	for _, v := range []float64{1e18, 0.5, -1e18} {
		h.Observe(v)
		collect()
	}
	testkit.Equal(t, "Read", h.Read().Sum, 0.5)
	h.Observe(math.Inf(1))
	collect()
	testkit.Equal(t, "Drain", h.Drain().Sum, math.Inf(1))
	h.Observe(2)
	testkit.Equal(t, "the next Drain", h.Drain().Sum, 2)
}

func TestRunningTotalsAreWholeBesideWritesAndDrains(t *testing.T) {
	var c atomiccounter.Int64
	var f striped.Float64
	var s striped.Sketch
	h := striped.MustHistogram([]float64{1})
	deltas := Options{Deltas: true}
	integer, float := following(&c, Int64(true), deltas), following(&f, Float64(true), deltas)
	histogram, sketch := following(h, Histogram(), deltas), following(&s, Sketch(), deltas)
	var counted [4]float64
	collect := func() {
		classic, exponential := histogram().Total.Content, sketch().Total.Content
		counted[0] += float64(integer().Total)
		counted[1] += float().Total
		counted[2] += agreed(float64(classic.Count), classic.Sum/2)
		counted[3] += agreed(float64(exponential.Count), exponential.Sum/2)
	}
	stopCollecting := testkit.InBackground(collect)
	stopDraining := testkit.InBackground(func() {
		c.Swap(0)
		f.Swap(0)
		h.Drain()
		s.Drain()
	})
	write := func() {
		c.Inc()
		f.Add(1)
		h.Observe(2)
		s.Observe(2)
	}
	const writers, rounds = 4, 30_000
	want := float64(writers * rounds)
	for _, value := range []any{&c, &f, h, &s} {
		want += float64(testkit.Heat(value, write))
	}
	testkit.Churn(t, writers, rounds, func(int, int) { write() })
	stopDraining()
	stopCollecting()
	collect()
	testkit.Equal(t, "the sums of the deltas", counted, [4]float64{want, want, want, want})
}

func TestUnreadableKeyIsNotCountedAgain(t *testing.T) {
	var v striped.Vec[int, struct{ sketch *striped.Sketch }]
	sketch := new(striped.Sketch)
	kind := Sketch()
	source := Field(&v, func(m *struct{ sketch *striped.Sketch }) *striped.Sketch { return m.sketch })
	labeller, _ := NewValues(source, 1, seriesOf{0: "a"}.values)
	feed := NewFeed(source, kind, labeller)
	ledger := NewLedger[[]string](kind, Options{Deltas: true})
	start := time.Now()
	for i, field := range []*striped.Sketch{sketch, nil, sketch} {
		v.Get(0).sketch = field
		sketch.Observe(1)
		_ = ledger.Collect(start.Add(time.Duration(i)), feed)
	}
	testkit.Equal(t, "the delta", ledger.Accounts[0].Total.Content.Count, 2)
	testkit.Equal(t, "its start", ledger.Accounts[0].Start, start)
}

func TestFieldMayAlternateBetweenTwoMetrics(t *testing.T) {
	type buffers struct{ current, spare *striped.Sketch }
	var v striped.Vec[int, buffers]
	b := v.Get(0)
	*b = buffers{new(striped.Sketch), new(striped.Sketch)}
	*v.Overflow() = buffers{current: new(striped.Sketch)}
	count := func(s SketchTotal) float64 { return float64(s.Content.Count) }
	collect := collecting(Field(&v, func(b *buffers) *striped.Sketch { return b.current }), Sketch(), Options{}, seriesOf{0: "a"}, count)
	for round := 1.0; round <= 6; round++ {
		b.current.Observe(1)
		testkit.Equal(t, "the count", collect()["a"], round)
		b.current, b.spare = b.spare, b.current
		b.spare.Drain()
	}
}

func TestFeedThatJoinsLateStartsWithTheProcess(t *testing.T) {
	ledger := NewLedger[struct{}](Sketch(), Options{Deltas: true})
	s := new(striped.Sketch)
	observed := time.Now()
	s.Observe(1)
	_ = ledger.Collect(observed.Add(time.Second))
	_ = ledger.Collect(observed.Add(time.Minute), NewFeed(Lone(s), Sketch(), NoLabels[struct{}]{}))
	testkit.Equal(t, "it starts too late", ledger.Accounts[0].Start.After(observed), false)
}

func TestIdleKeyIsNotCopied(t *testing.T) {
	h := striped.MustHistogram([]float64{1})
	s := new(striped.Sketch)
	h.Observe(1)
	s.Observe(1)
	s.Drain()
	histogram, sketch := Histogram(), Sketch()
	lastHistogram, _ := histogram.read(h, HistogramTotal{}, false)
	lastSketch, _ := sketch.read(s, SketchTotal{}, false)
	testkit.NoAllocs(t, "an idle reading", func() {
		histogram.read(h, lastHistogram, false)
		sketch.read(s, lastSketch, false)
	})
}

func TestLedgerForgetsKeysThatHaveGone(t *testing.T) {
	var m striped.Map[int]
	source := Map(&m)
	labeller, _ := NewValues(source, 1, func(key int) []string { return []string{fmt.Sprint(key)} })
	feed := NewFeed(source, MapEntries(true), labeller)
	ledger := NewLedger[[]string](MapEntries(true), Options{})
	before := testkit.LiveHeap()
	for key := range 20_000 {
		m.Add(key, 1)
	}
	_ = ledger.Collect(time.Now(), feed)
	held := testkit.LiveHeap() - before
	for key := range m.All() {
		m.Delete(key)
	}
	_ = ledger.Collect(time.Now(), feed)
	if left := testkit.LiveHeap() - before; left > held/20 {
		t.Errorf("%d of %d bytes are still held", left, held)
	}
	testkit.Equal(t, "accounts", len(ledger.Accounts), 0)
}
