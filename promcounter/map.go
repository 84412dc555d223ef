package promcounter

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/atomiccounter/atomiccounter/internal/export"
	"github.com/atomiccounter/atomiccounter/striped"
)

// Map exports a series for each of m's keys. Invalid UTF-8 in label values is
// replaced, and keys that then have the same values are summed. The map's
// Overflow is a series with _overflow in its name, and without these labels. It
// is present if the map is bounded, or once anything has overflowed.
//
// Values must return a value for each label, and be safe for concurrent use.
// Registration tries it on the present keys and the zero key. If it later panics
// for a key, or returns the wrong number of values, that key's total goes to the
// overflow series and the mistake to the standard logger.
func Map[K comparable, O Opts](m *striped.Map[K], opts O, labels []string, values func(K) []string) prometheus.Collector {
	f := describe(opts)
	if m == nil {
		return f.invalid(errNil)
	}
	err := export.CheckValues(m.All(), len(labels), values)
	if err != nil {
		return f.invalid(err)
	}
	rule := export.Sum[int64](f.kind == prometheus.CounterValue)
	return newKeyed(f, export.MapSource(m, rule), labels, values, numberOutput[int64](f))
}
