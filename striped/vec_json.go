package striped

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/series"
)

// String returns a JSON object with a member for each key, named as in [Map.String],
// whose value is the metric's JSON. A struct shows its exported fields. The member
// "(overflow)" is there unless that metric looks new.
//
// Metrics whose keys have the same name are summed or merged. Where that has no
// meaning, as for structs, the member is an array of them.
func (v *Vec[K, M]) String() string {
	return render(func() string {
		byName := make(map[string][]any, v.Len())
		for key, metric := range v.All() {
			name := series.Valid(series.Name(key))
			byName[name] = append(byName[name], metric)
		}
		if overflow := v.overflow.Load(); overflow != nil && marshal(overflow) != marshal(v.create()) {
			byName[overflowName] = append(byName[overflowName], overflow)
		}

		object := []byte{'{'}
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			object = appendName(object, name)
			object = append(object, marshal(combine(byName[name]))...)
		}
		return string(append(object, '}'))
	})
}

// MarshalJSON returns what String does.
func (v *Vec[K, M]) MarshalJSON() ([]byte, error) { return []byte(v.String()), nil }

func marshal(value any) string {
	return render(func() string {
		data, err := json.Marshal(value)
		if err != nil {
			panic(err)
		}
		return string(data)
	})
}

// combine returns one value that stands for metrics, which are of one type.
func combine(metrics []any) any {
	if len(metrics) == 1 {
		return metrics[0]
	}
	var (
		count     int64
		sum       Float64
		highest   Max
		lowest    Min
		histogram Snapshot
		sketch    SketchSnapshot
		combined  any
	)
	for _, metric := range metrics {
		switch metric := metric.(type) {
		case *atomiccounter.Int64, *InFlight, *Approx:
			count += metric.(interface{ Read() int64 }).Read()
			combined = count
		case *Float64:
			sum.Add(metric.Read())
			combined = &sum
		case *Max:
			if value, ok := metric.Read(); ok {
				highest.Observe(value)
			}
			combined = &highest
		case *Min:
			if value, ok := metric.Read(); ok {
				lowest.Observe(value)
			}
			combined = &lowest
		case *Histogram:
			merged, err := histogram.Merge(metric.Read())
			if err != nil {
				return metrics
			}
			histogram = merged
			combined = histogram
		case *Sketch:
			sketch = sketch.Merge(metric.Read())
			combined = sketch
		default:
			return metrics
		}
	}
	return combined
}
