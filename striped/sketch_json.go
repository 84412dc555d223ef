package striped

import (
	"errors"
	"fmt"
	"math"
)

// String returns the String of a snapshot.
func (s *Sketch) String() string { return render(func() string { return s.Read().String() }) }

// String returns a JSON object with a member for each field, in lower case. A bucket
// is an object with the members index and count.
func (s SketchSnapshot) String() string {
	formatBucket := func(b SketchBucket) string { return fmt.Sprintf(`{"index":%d,"count":%d}`, b.Index, b.Count) }
	return fmt.Sprintf(`{"count":%d,"sum":%s,"min":%s,"max":%s,"scale":%d,"positive":%s,"negative":%s,"zero":%d,"nonfinite":%d}`,
		s.Count, formatFloat(s.Sum), formatFloat(s.Min), formatFloat(s.Max), s.Scale,
		formatList(s.Positive, formatBucket), formatList(s.Negative, formatBucket), s.Zero, s.NonFinite)
}

// MarshalJSON returns what String does.
func (s *Sketch) MarshalJSON() ([]byte, error) { return []byte(s.String()), nil }

// MarshalJSON returns what String does.
func (s SketchSnapshot) MarshalJSON() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalJSON sets s to what String wrote, and ignores null. If a member is missing,
// or the counts, buckets and extremes disagree, it returns an error and leaves s as it was.
func (s *SketchSnapshot) UnmarshalJSON(data []byte) error {
	var read *struct {
		Count, Zero, NonFinite *uint64
		Sum, Min, Max          *jsonFloat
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
	err = snapshot.check()
	if err != nil {
		return fmt.Errorf("striped: a SketchSnapshot's JSON has %w", err)
	}
	*s = snapshot
	return nil
}

func (s SketchSnapshot) check() error {
	if s.Scale < coarsestScale || s.Scale > finestScale {
		return fmt.Errorf("scale %d, want %d to %d", s.Scale, coarsestScale, finestScale)
	}
	if !(s.Min <= s.Max) {
		return fmt.Errorf("min %v and max %v", s.Min, s.Max)
	}
	firstIndex := indexOf(math.SmallestNonzeroFloat64, s.Scale)
	lastIndex := indexOf(math.MaxFloat64, s.Scale)
	count := s.Zero
	for _, buckets := range [][]SketchBucket{s.Positive, s.Negative} {
		lowest := firstIndex
		for _, bucket := range buckets {
			if bucket.Index < lowest || bucket.Index > lastIndex {
				return fmt.Errorf("index %d, which is out of order or of range", bucket.Index)
			}
			if bucket.Count == 0 {
				return fmt.Errorf("an empty bucket at index %d", bucket.Index)
			}
			lowest = bucket.Index + 1
			count += bucket.Count
		}
	}
	if count != s.Count {
		return fmt.Errorf("count %d, and %d in its buckets", s.Count, count)
	}
	lowest, highest := s.outermost() // with none, both are the zeros
	if keyOf(s.Min, s.Scale) != lowest.key() || keyOf(s.Max, s.Scale) != highest.key() {
		return fmt.Errorf("min %v and max %v, which are not in the outermost buckets", s.Min, s.Max)
	}
	return nil
}
