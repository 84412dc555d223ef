package striped

import (
	"slices"
	"strconv"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/buckets"
	"github.com/atomiccounter/atomiccounter/internal/jsontext"
)

const overflowName = "(overflow)"

func memberFor[K, V any](key K, value V) jsontext.Member[V] {
	return jsontext.Member[V]{Name: jsontext.Valid(jsontext.Name(key)), Value: value}
}

// String returns a JSON object with a member for each key, named as fmt.Sprint
// prints it, except that a pointer with no String method is named by its address.
// Invalid UTF-8 is replaced, and keys that then have the same name are summed. An
// Overflow other than zero is added to the member "(overflow)".
func (m *Map[K]) String() string {
	return jsontext.Render(func() string {
		members := make([]jsontext.Member[int64], 0, m.Len()+1)
		for key, total := range m.All() {
			members = append(members, memberFor(key, total))
		}
		if overflow := m.Overflow(); overflow != 0 {
			members = append(members, memberFor(overflowName, overflow))
		}
		return jsontext.Object(members, appendSum)
	})
}

func appendSum(to []byte, alike []jsontext.Member[int64]) []byte {
	var sum int64
	for _, member := range alike {
		sum += member.Value
	}
	return strconv.AppendInt(to, sum, 10)
}

// String returns a JSON object with a member for each key, named as in [Map.String],
// whose value is the metric's JSON. A struct shows its exported fields. The member
// "(overflow)" is there unless that metric looks new.
//
// Metrics whose keys have the same name are summed or merged. Where that has no
// meaning, as for structs, the member is an array of them.
func (v *Vec[K, M]) String() string {
	return jsontext.Render(func() string {
		members := make([]jsontext.Member[*M], 0, v.Len()+1)
		for key, metric := range v.All() {
			members = append(members, memberFor(key, metric))
		}
		if overflow := v.overflow.Load(); overflow != nil && jsontext.Marshal(overflow) != jsontext.Marshal(v.create()) {
			members = append(members, memberFor(overflowName, overflow))
		}
		return jsontext.Object(members, appendMetrics)
	})
}

// MarshalJSON returns what String does.
func (m *Map[K]) MarshalJSON() ([]byte, error) { return []byte(m.String()), nil }

// MarshalJSON returns what String does.
func (v *Vec[K, M]) MarshalJSON() ([]byte, error) { return []byte(v.String()), nil }

func appendMetrics[M any](to []byte, alike []jsontext.Member[*M]) []byte {
	if len(alike) == 1 {
		return append(to, jsontext.Marshal(alike[0].Value)...)
	}
	metrics := each(alike, func(member jsontext.Member[*M]) *M { return member.Value })
	return append(to, jsontext.Marshal(combine(metrics))...)
}

// combine returns one value that stands for a slice of metrics, or else the slice.
func combine(metrics any) any {
	switch metrics := metrics.(type) {
	case []*atomiccounter.Int64:
		return sumOf(metrics)
	case []*InFlight:
		return sumOf(metrics)
	case []*Approx:
		return sumOf(metrics)
	case []*Float64:
		sum := new(Float64)
		for _, metric := range metrics {
			sum.Add(metric.Read())
		}
		return sum
	case []*Max:
		return extremeOf(metrics, new(Max))
	case []*Min:
		return extremeOf(metrics, new(Min))
	case []*Histogram:
		parts := each(metrics, func(h *Histogram) buckets.Classic { return buckets.Classic(h.Read()) })
		misfit := func(part buckets.Classic) bool { return !part.Fits(parts[0]) }
		if !slices.ContainsFunc(parts, misfit) {
			return Snapshot(buckets.MergeClassic(parts...))
		}
	case []*Sketch:
		return mergeOf(metrics)
	case []*Window:
		return mergeOf(metrics)
	}
	return metrics
}

func sumOf[M interface{ Read() int64 }](metrics []M) (sum int64) {
	for _, metric := range metrics {
		sum += metric.Read()
	}
	return sum
}

func mergeOf[M interface{ Read() SketchSnapshot }](metrics []M) SketchSnapshot {
	parts := each(metrics, func(metric M) buckets.Sketch { return metric.Read().content() })
	return snapshotOf(buckets.MergeSketches(parts...))
}

type extreme interface {
	Observe(int64)
	Read() (int64, bool)
}

func extremeOf[M extreme](metrics []M, result M) M {
	for _, metric := range metrics {
		if value, ok := metric.Read(); ok {
			result.Observe(value)
		}
	}
	return result
}

// each returns the results of f for the list's elements.
func each[From, To any](list []From, f func(From) To) []To {
	results := make([]To, len(list))
	for i, element := range list {
		results[i] = f(element)
	}
	return results
}
