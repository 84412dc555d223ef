package striped

import (
	"fmt"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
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

// UnmarshalJSON sets s to what String wrote, and ignores null. If a member is missing,
// or the bounds, buckets and count disagree, it returns an error and leaves s as it was.
func (s *Snapshot) UnmarshalJSON(data []byte) error {
	var read *struct {
		Bounds  []jsontext.Float
		Buckets []*uint64
		Count   *uint64
		Sum     *jsontext.Float
	}
	err := unmarshal("Snapshot", data, &read)
	if err != nil || read == nil {
		return err
	}
	content := buckets.Classic{
		Bounds:  each(read.Bounds, func(bound jsontext.Float) float64 { return float64(bound) }),
		Buckets: each(read.Buckets, func(count *uint64) uint64 { return *count }),
		Count:   *read.Count,
		Sum:     float64(*read.Sum),
	}
	err = content.Check()
	if err != nil {
		return fmt.Errorf("striped: in a Snapshot's JSON, %w", err)
	}
	*s = Snapshot(content)
	return nil
}

// UnmarshalJSON sets s to what String wrote, and ignores null. If a member is missing,
// or the counts, buckets and extremes disagree, it returns an error and leaves s as it was.
func (s *SketchSnapshot) UnmarshalJSON(data []byte) error {
	type bucket struct {
		Index *int
		Count *uint64
	}
	var read *struct {
		Count, Zero, NonFinite *uint64
		Sum, Min, Max          *jsontext.Float
		Scale                  *int
		Positive, Negative     []bucket
	}
	err := unmarshal("SketchSnapshot", data, &read)
	if err != nil || read == nil {
		return err
	}
	convert := func(list []bucket) (converted []buckets.Bucket) { // nil if empty, as from Read
		for _, b := range list {
			converted = append(converted, buckets.Bucket{Index: *b.Index, Count: *b.Count})
		}
		return converted
	}
	content := buckets.Sketch{
		Count: *read.Count, Sum: float64(*read.Sum), Min: float64(*read.Min), Max: float64(*read.Max),
		Scale: *read.Scale, Zero: *read.Zero, NonFinite: *read.NonFinite,
		Positive: convert(read.Positive), Negative: convert(read.Negative),
	}
	err = content.Check()
	if err != nil {
		return fmt.Errorf("striped: a SketchSnapshot's JSON has %w", err)
	}
	*s = snapshotOf(content)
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

// UnmarshalJSON returns an error. The JSON reads as a [SketchSnapshot].
func (*Window) UnmarshalJSON([]byte) error { return cannotUnmarshal("a Window", "a SketchSnapshot") }

func cannotUnmarshal(what, instead string) error {
	return fmt.Errorf("striped: cannot unmarshal into %s: use %s", what, instead)
}

func unmarshal[T any](name string, data []byte, into **T) error {
	err := jsontext.UnmarshalWhole(data, into)
	if err != nil {
		return fmt.Errorf("striped: %s: %w", name, err)
	}
	return nil
}
