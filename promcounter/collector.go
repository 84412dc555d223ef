package promcounter

import (
	"errors"
	"log"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/atomiccounter/atomiccounter/internal/export"
)

// A request is how a user wants a source to be exported.
type request[K comparable] struct {
	family
	labels   []string
	labeller export.Labeller[K, []string]
}

// A collector exports a source's series, and its overflow family if it has keys.
//
// Prometheus takes any fall of a counter for a reset, and then counts all that is left
// again. So every series goes through a ledger, which all scrapers share.
type collector[V any] struct {
	byKey    vectors[V]
	overflow vectors[V]
	mistakes export.Mistakes

	mu     sync.Mutex // held while reading too, so that the ledger gets readings in order
	feed   export.Feed[V, []string]
	ledger *export.Ledger[V, []string]
}

var ledgerOptions = export.Options{
	ShowsIdleOverflow: true,        // so that Prometheus sees its first rise
	Linger:            time.Minute, // Prometheus's default time between scrapes
}

func newCollector[K comparable, F, V any](r request[K], source export.Source[K, F], kind export.Kind[F, V], outputs ...output[V]) (_ prometheus.Collector, err error) {
	if r.kind == prometheus.CounterValue && !kind.Counts() {
		return nil, errors.New("this type cannot be a counter")
	}
	c := &collector[V]{
		feed:   export.NewFeed(source, kind, r.labeller),
		ledger: export.NewLedger[[]string](kind, ledgerOptions),
	}
	c.mistakes.Report = func(err error) { log.Print(r.wrap(err)) }
	c.byKey, err = newVectors(r.family, "", r.labels, outputs)
	if err != nil || !source.Keyed() {
		return c, err
	}
	overflow := r.family
	overflow.Help = "The part of " + r.name() + " that no label value took."
	c.overflow, err = newVectors(overflow, "_overflow", nil, outputs)
	return c, err
}

func (c *collector[V]) Describe(ch chan<- *prometheus.Desc) {
	for _, v := range slices.Concat(c.byKey, c.overflow) {
		ch <- v.desc
	}
}

func (c *collector[V]) Collect(ch chan<- prometheus.Metric) {
	rows, overflow, mistake := c.read()
	c.mistakes.Note(mistake)
	c.byKey.send(ch, rows...)
	c.overflow.send(ch, overflow...)
}

// read returns the series by key, the overflow series if there is one, and any
// one of the user's mistakes.
func (c *collector[V]) read() (rows, overflow []row[V], mistake error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	mistake = c.ledger.Collect(time.Now(), c.feed)

	// The registry sorts the series too. Both sorts are quick if little is out of order.
	slices.SortFunc(c.ledger.Accounts, func(a, b *export.Account[V, []string]) int {
		return slices.CompareFunc(a.Labels, b.Labels, strings.Compare)
	})
	rows = make([]row[V], len(c.ledger.Accounts))
	for i, account := range c.ledger.Accounts {
		rows[i] = row[V]{account.Labels, account.Total}
	}
	if c.ledger.Overflowed() {
		overflow = []row[V]{{value: c.ledger.Overflow.Total}}
	}
	return rows, overflow, mistake
}
