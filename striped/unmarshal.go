package striped

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/atomiccounter/atomiccounter/internal/jsontext"
)

// UnmarshalJSON sets the sum to what String wrote, and ignores null. For anything
// else it returns an error and leaves the sum as it was.
func (f *Float64) UnmarshalJSON(data []byte) error {
	var sum *jsontext.Float
	err := unmarshal("Float64", data, &sum)
	if err == nil && sum != nil {
		f.Set(float64(*sum))
	}
	return err
}

// UnmarshalJSON replaces the largest value with a JSON integer, or for null with
// none. For anything else it returns an error and leaves m as it was.
func (m *Max) UnmarshalJSON(data []byte) error {
	return unmarshalExtreme("Max", data, m.Drain, m.Observe)
}

// UnmarshalJSON replaces the smallest value with a JSON integer, or for null with
// none. For anything else it returns an error and leaves m as it was.
func (m *Min) UnmarshalJSON(data []byte) error {
	return unmarshalExtreme("Min", data, m.Drain, m.Observe)
}

func unmarshalExtreme(name string, data []byte, drain func() (int64, bool), observe func(int64)) error {
	var value *int64
	err := unmarshal(name, data, &value)
	if err != nil {
		return err
	}
	drain()
	if value != nil {
		observe(*value)
	}
	return nil
}

// UnmarshalJSON sets s to what String wrote, and ignores null. If a member is
// missing or of the wrong type, it returns an error and leaves s as it was.
func (s *Snapshot) UnmarshalJSON(data []byte) error {
	var read *struct {
		Bounds  []jsontext.Float
		Buckets []uint64
		Count   *uint64
		Sum     *jsontext.Float
	}
	err := unmarshal("Snapshot", data, &read)
	if err != nil || read == nil {
		return err
	}
	if read.Bounds == nil || read.Buckets == nil || read.Count == nil || read.Sum == nil {
		return errors.New("striped: a Snapshot's JSON must have bounds, buckets, count and sum")
	}
	bounds := make([]float64, len(read.Bounds))
	for i, bound := range read.Bounds {
		bounds[i] = float64(bound)
	}
	*s = Snapshot{Bounds: bounds, Buckets: read.Buckets, Count: *read.Count, Sum: float64(*read.Sum)}
	return nil
}

// UnmarshalJSON sets s to what String wrote, and ignores null. If a member is missing,
// or the counts, buckets and extremes disagree, it returns an error and leaves s as it was.
func (s *SketchSnapshot) UnmarshalJSON(data []byte) error {
	var read *struct {
		Count, Zero, NonFinite *uint64
		Sum, Min, Max          *jsontext.Float
		Scale                  *int
		Positive, Negative     []SketchBucket
	}
	err := unmarshal("SketchSnapshot", data, &read)
	if err != nil || read == nil {
		return err
	}
	hasCounts := read.Count != nil && read.Zero != nil && read.NonFinite != nil
	hasValues := read.Sum != nil && read.Min != nil && read.Max != nil
	hasBuckets := read.Scale != nil && read.Positive != nil && read.Negative != nil
	if !hasCounts || !hasValues || !hasBuckets {
		return errors.New("striped: a SketchSnapshot's JSON lacks a member")
	}
	snapshot := SketchSnapshot{
		Count: *read.Count, Sum: float64(*read.Sum), Min: float64(*read.Min), Max: float64(*read.Max),
		Scale: *read.Scale, Zero: *read.Zero, NonFinite: *read.NonFinite,
		Positive: append([]SketchBucket(nil), read.Positive...), // nil if empty, as from Read
		Negative: append([]SketchBucket(nil), read.Negative...),
	}
	err = snapshot.content().Check()
	if err != nil {
		return fmt.Errorf("striped: a SketchSnapshot's JSON has %w", err)
	}
	*s = snapshot
	return nil
}

// UnmarshalJSON returns an error: work in flight cannot be restored.
func (*InFlight) UnmarshalJSON([]byte) error { return cannotUnmarshal("an InFlight", "an int64") }

// UnmarshalJSON returns an error: the JSON does not have the batch.
func (*Approx) UnmarshalJSON([]byte) error { return cannotUnmarshal("an Approx", "an int64") }

// UnmarshalJSON returns an error: nobody would release the units in use.
func (*Quota) UnmarshalJSON([]byte) error {
	return cannotUnmarshal("a Quota", "a struct of Limit and Used")
}

// UnmarshalJSON returns an error. The JSON reads as a [Snapshot].
func (*Histogram) UnmarshalJSON([]byte) error { return cannotUnmarshal("a Histogram", "a Snapshot") }

// UnmarshalJSON returns an error: the JSON has the keys' names, and not the keys.
func (*Map[K]) UnmarshalJSON([]byte) error { return cannotUnmarshal("a Map", "a map[string]int64") }

// UnmarshalJSON returns an error: the JSON has the keys' names, and not the keys.
func (*Vec[K, M]) UnmarshalJSON([]byte) error {
	return cannotUnmarshal("a Vec", "a map with string keys")
}

// UnmarshalJSON returns an error. The JSON reads as a [SketchSnapshot].
func (*Sketch) UnmarshalJSON([]byte) error { return cannotUnmarshal("a Sketch", "a SketchSnapshot") }

func cannotUnmarshal(what, instead string) error {
	return fmt.Errorf("striped: cannot unmarshal into %s: use %s", what, instead)
}

func unmarshal(name string, data []byte, into any) error {
	err := json.Unmarshal(data, into)
	if err != nil {
		return fmt.Errorf("striped: %s: %w", name, err)
	}
	return nil
}
