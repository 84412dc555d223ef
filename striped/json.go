package striped

import (
	"encoding/json"
	"fmt"
	"math"

	"github.com/atomiccounter/atomiccounter/internal/series"
)

// String returns the sum as a JSON number, or as "+Inf", "-Inf" or "NaN" in quotes.
func (f *Float64) String() string { return render(func() any { return jsonFloat(f.Read()) }) }

// String returns the largest value as a JSON number, or null if there is none.
func (m *Max) String() string { return render(func() any { return orNull(m.Read()) }) }

// String returns the smallest value as a JSON number, or null if there is none.
func (m *Min) String() string { return render(func() any { return orNull(m.Read()) }) }

// String returns the amount in flight as a JSON number.
func (g *InFlight) String() string { return render(func() any { return g.Read() }) }

// String returns the exact value as a JSON number.
func (a *Approx) String() string { return render(func() any { return a.Read() }) }

// String returns a JSON object with the members limit and used.
func (q *Quota) String() string {
	return render(func() any { return map[string]int64{"used": q.Used(), "limit": q.Limit()} })
}

// String returns the String of a snapshot.
func (h *Histogram) String() string { return render(func() any { return h.Read().jsonObject() }) }

// String returns a JSON object with the members bounds, buckets, count and sum.
// Numbers that JSON lacks are written as in [Float64.String].
func (s Snapshot) String() string { return render(s.jsonObject) }

// String returns a JSON object with a member for each key, named as fmt.Sprint
// prints it. Invalid UTF-8 is replaced, and keys that then have the same name are
// summed. An Overflow other than zero is added to the member "(overflow)".
func (m *Map[K]) String() string {
	return render(func() any {
		totals := make(map[string]int64, m.Len())
		for key, total := range m.All() {
			name, ok := any(key).(string)
			if !ok {
				name = fmt.Sprint(key)
			}
			totals[series.Valid(name)] += total
		}
		if overflow := m.Overflow(); overflow != 0 {
			totals["(overflow)"] += overflow
		}
		return totals
	})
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
func (m *Map[K]) MarshalJSON() ([]byte, error) { return []byte(m.String()), nil }

// render returns the JSON of what read returns. If the metric has been misused,
// it returns the cause as JSON, since a panic would take a whole page with it.
func render(read func() any) (text string) {
	defer func() {
		if cause := recover(); cause != nil {
			text = render(func() any { return map[string]string{"error": fmt.Sprint(cause)} })
		}
	}()
	data, err := json.Marshal(read())
	if err != nil {
		panic(err)
	}
	return string(data)
}

func (s Snapshot) jsonObject() any {
	return struct {
		Bounds  []float64 `json:"bounds"`
		Buckets []uint64  `json:"buckets"`
		Count   uint64    `json:"count"`
		Sum     any       `json:"sum"`
	}{s.Bounds, s.Buckets, s.Count, jsonFloat(s.Sum)}
}

func jsonFloat(x float64) any {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return fmt.Sprint(x)
	}
	return x
}

func orNull(v int64, ok bool) any {
	if !ok {
		return nil
	}
	return v
}
