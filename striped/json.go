package striped

import (
	"fmt"
	"strconv"

	"github.com/atomiccounter/atomiccounter/internal/jsontext"
)

// String returns the sum as a JSON number, or as "+Inf", "-Inf" or "NaN" in quotes.
func (f *Float64) String() string {
	return jsontext.Render(func() string { return jsontext.FormatFloat(f.Read()) })
}

// String returns the largest value as a JSON number, or null if there is none.
func (m *Max) String() string {
	return jsontext.Render(func() string { return formatOrNull(m.Read()) })
}

// String returns the smallest value as a JSON number, or null if there is none.
func (m *Min) String() string {
	return jsontext.Render(func() string { return formatOrNull(m.Read()) })
}

// String returns the amount in flight as a JSON number.
func (g *InFlight) String() string {
	return jsontext.Render(func() string { return formatInt(g.Read()) })
}

// String returns the exact value as a JSON number.
func (a *Approx) String() string {
	return jsontext.Render(func() string { return formatInt(a.Read()) })
}

// String returns a JSON object with the members limit and used.
func (q *Quota) String() string {
	return jsontext.Render(func() string {
		used, limit := q.Read()
		return fmt.Sprintf(`{"limit":%d,"used":%d}`, limit, used)
	})
}

// String returns the String of a snapshot.
func (h *Histogram) String() string {
	return jsontext.Render(func() string { return h.Read().String() })
}

// String returns a JSON object with the members bounds, buckets, count and sum.
// Numbers that JSON lacks are written as in [Float64.String].
func (s Snapshot) String() string {
	return fmt.Sprintf(`{"bounds":%s,"buckets":%s,"count":%d,"sum":%s}`, jsontext.Array(s.Bounds, jsontext.FormatFloat),
		jsontext.Array(s.Buckets, func(n uint64) string { return strconv.FormatUint(n, 10) }), s.Count, jsontext.FormatFloat(s.Sum))
}

// String returns the String of a snapshot.
func (s *Sketch) String() string { return jsontext.Render(func() string { return s.Read().String() }) }

// String returns the String of a snapshot.
func (w *Window) String() string { return jsontext.Render(func() string { return w.Read().String() }) }

// String returns a JSON object with a member for each field, in lower case. A bucket
// is an object with the members index and count.
func (s SketchSnapshot) String() string {
	formatBucket := func(b SketchBucket) string { return fmt.Sprintf(`{"index":%d,"count":%d}`, b.Index, b.Count) }
	return fmt.Sprintf(`{"count":%d,"sum":%s,"min":%s,"max":%s,"scale":%d,"positive":%s,"negative":%s,"zero":%d,"nonfinite":%d}`,
		s.Count, jsontext.FormatFloat(s.Sum), jsontext.FormatFloat(s.Min), jsontext.FormatFloat(s.Max), s.Scale,
		jsontext.Array(s.Positive, formatBucket), jsontext.Array(s.Negative, formatBucket), s.Zero, s.NonFinite)
}

// MarshalJSON returns what String does.
func (f *Float64) MarshalJSON() ([]byte, error) { return []byte(f.String()), nil }

// MarshalJSON returns what String does.
func (m *Max) MarshalJSON() ([]byte, error) { return []byte(m.String()), nil }

// MarshalJSON returns what String does.
func (m *Min) MarshalJSON() ([]byte, error) { return []byte(m.String()), nil }

// MarshalJSON returns what String does.
func (g *InFlight) MarshalJSON() ([]byte, error) { return []byte(g.String()), nil }

// MarshalJSON returns what String does.
func (a *Approx) MarshalJSON() ([]byte, error) { return []byte(a.String()), nil }

// MarshalJSON returns what String does.
func (q *Quota) MarshalJSON() ([]byte, error) { return []byte(q.String()), nil }

// MarshalJSON returns what String does.
func (h *Histogram) MarshalJSON() ([]byte, error) { return []byte(h.String()), nil }

// MarshalJSON returns what String does.
func (s Snapshot) MarshalJSON() ([]byte, error) { return []byte(s.String()), nil }

// MarshalJSON returns what String does.
func (s *Sketch) MarshalJSON() ([]byte, error) { return []byte(s.String()), nil }

// MarshalJSON returns what String does.
func (s SketchSnapshot) MarshalJSON() ([]byte, error) { return []byte(s.String()), nil }

// MarshalJSON returns what String does.
func (w *Window) MarshalJSON() ([]byte, error) { return []byte(w.String()), nil }

func formatInt(n int64) string { return strconv.FormatInt(n, 10) }

func formatOrNull(n int64, ok bool) string {
	if !ok {
		return "null"
	}
	return formatInt(n)
}
