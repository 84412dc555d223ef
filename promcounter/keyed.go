package promcounter

import (
	"cmp"
	"log"
	"slices"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/atomiccounter/atomiccounter/internal/export"
)

// A keyed collects a family with a series for each key, and its overflow family.
//
// A series of one key shows that key's reading, and Prometheus takes a fall for
// a reset. In a series of several, it would then count the others again. So those
// series, and the overflow, go through a ledger and never fall.
type keyed[K comparable, V any] struct {
	source   export.Source[K, V]
	values   func(K) []string
	width    int // how many labels there are
	byKey    vectors[V]
	overflow vectors[V]
	mistakes export.Mistakes

	mu     sync.Mutex // held while reading too, so that the ledger gets readings in order
	ledger export.Ledger[K, V, []string]
}

func newKeyed[K comparable, V any](f family, source export.Source[K, V], labels []string, values func(K) []string, outputs ...output[V]) prometheus.Collector {
	byKey, err := newVectors(f, "", labels, outputs)
	if err != nil {
		return f.invalid(err)
	}
	overflowFamily := f
	overflowFamily.Help = "The part of " + f.name() + " that no label value took."
	overflow, err := newVectors(overflowFamily, "_overflow", nil, outputs)
	if err != nil {
		return f.invalid(err)
	}
	k := &keyed[K, V]{source: source, values: values, width: len(labels), byKey: byKey, overflow: overflow}
	k.ledger.Rule = source.Rule
	k.mistakes.Report = func(err error) { log.Print(f.wrap(err)) }
	return &collector{append(byKey.descs(), overflow.descs()...), k.collect}
}

func (k *keyed[K, V]) collect(ch chan<- prometheus.Metric) {
	rows, overflow, mistake := k.read()
	k.mistakes.Note(mistake)
	k.byKey.send(ch, rows...)
	k.overflow.send(ch, overflow...)
}

// A keyedRow is one key's part of a series.
type keyedRow[K comparable, V any] struct {
	row[V]
	of export.Instance[K]
}

func compareRows[K comparable, V any](a, b *keyedRow[K, V]) int {
	return slices.CompareFunc(a.labelValues, b.labelValues, strings.Compare)
}

// read returns the series by key, the overflow series if there is one, and any
// one of the user's mistakes.
func (k *keyed[K, V]) read() (rows, overflow []row[V], mistake error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.ledger.Begin()
	byKey, mistake := k.readKeys()
	rows = k.recordShared(byKey)
	err := k.ledger.RecordOverflow(k.readOverflow)
	k.ledger.End()

	for _, account := range k.ledger.Accounts {
		rows = append(rows, row[V]{account.Labels, account.Total})
	}
	if k.ledger.Overflowed() {
		overflow = []row[V]{{value: k.ledger.Overflow.Total}}
	}
	return rows, overflow, cmp.Or(mistake, err)
}

// readOverflow counts a bounded source's overflow as used from the start, so that
// Prometheus sees its first rise.
func (k *keyed[K, V]) readOverflow() (V, bool, error) {
	value, used, err := k.source.Overflow()
	return value, used || k.source.Bounded, err
}

// readKeys returns the keys that have labels, sorted by them. It records the
// others as overflow.
func (k *keyed[K, V]) readKeys() (sorted []*keyedRow[K, V], mistake error) {
	width := k.width
	rows := make([]keyedRow[K, V], 0, k.source.Len())
	text := make([]string, 0, cap(rows)*width)
	for r := range k.source.All {
		if r.Err != nil {
			mistake = r.Err
			k.ledger.Keep(r.Of)
			continue
		}
		var err error
		text, err = export.AppendValues(text, r.Of.Key, width, k.values)
		if err != nil {
			mistake = err
			k.ledger.Record(r.Of, r.Value, nil, nil)
			continue
		}
		rows = append(rows, keyedRow[K, V]{row[V]{text[len(text)-width:], r.Value}, r.Of})
	}
	sorted = make([]*keyedRow[K, V], len(rows))
	for i := range rows {
		sorted[i] = &rows[i]
	}
	slices.SortFunc(sorted, compareRows)
	return sorted, mistake
}

// recordShared records the keys that share a series, or ever have, or have been in
// the overflow. It returns the rest, each a series of its own.
func (k *keyed[K, V]) recordShared(sorted []*keyedRow[K, V]) []row[V] {
	rows := make([]row[V], 0, len(sorted))
	var id []byte
	for i, r := range sorted {
		id = export.AppendID(id[:0], r.labelValues...)
		likeNext := i+1 < len(sorted) && slices.Equal(r.labelValues, sorted[i+1].labelValues)
		hasAccount := k.ledger.Has(id) // true for the last key of a shared series, since the first opened it
		if likeNext || hasAccount || k.ledger.Knows(r.of.Key) {
			k.ledger.Record(r.of, r.value, id, func() []string { return slices.Clone(r.labelValues) })
		} else {
			rows = append(rows, r.row)
		}
	}
	return rows
}
