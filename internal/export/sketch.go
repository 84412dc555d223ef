package export

import "github.com/atomiccounter/atomiccounter/striped"

// DefaultMaxBuckets is the OpenTelemetry SDK's default size of an exponential
// histogram, and the limit of both adapters.
const DefaultMaxBuckets = 160

// Sketch is the rule for sketches. As with Histogram, a bucket that has fallen means
// that the program has drained it. A total's extremes cover every reading so far.
var Sketch = Rule[striped.SketchSnapshot]{Counts: true, Add: addSketch}

func addSketch(total, before, now striped.SketchSnapshot) striped.SketchSnapshot {
	positive, positiveRose := rises(before.Positive, now.Positive)
	negative, negativeRose := rises(before.Negative, now.Negative)
	if !positiveRose || !negativeRose || now.Zero < before.Zero {
		return total.Merge(now)
	}
	rise := now
	rise.Positive = positive
	rise.Negative = negative
	rise.Zero -= before.Zero
	rise.Count -= before.Count
	rise.NonFinite = 0 // no exporter shows them
	merged := total.Merge(rise)
	merged.Sum = total.Sum
	if rise.Count > 0 {
		merged.Sum = advance(total.Sum, before.Sum, now.Sum)
	}
	return merged
}

// rises returns how much each bucket has risen, or false if one has fallen.
func rises(before, now []striped.SketchBucket) (risen []striped.SketchBucket, ok bool) {
	for _, bucket := range now {
		if len(before) > 0 && before[0].Index == bucket.Index {
			if bucket.Count < before[0].Count {
				return nil, false
			}
			bucket.Count -= before[0].Count
			before = before[1:]
		}
		if bucket.Count > 0 {
			risen = append(risen, bucket)
		}
	}
	return risen, len(before) == 0
}
