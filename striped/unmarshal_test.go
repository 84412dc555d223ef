package striped_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/striped"
)

// unmarshallers are the JSON packages that this build has.
var unmarshallers = map[string]func([]byte, any) error{"v1": json.Unmarshal}

type stored struct {
	Counts    [3]atomiccounter.Int64
	Sums      [7]striped.Float64
	Peaks     [3]striped.Max
	Troughs   [2]striped.Min
	Snapshots [4]striped.Snapshot
}

// JSON version 1, as commit c2a5a05 marshals a stored. It must read for good.
const version1 = `{"Counts":[0,-9223372036854775808,9007199254740993],` +
	`"Sums":[0,0.1,-1e+300,5e-324,"+Inf","-Inf","NaN"],` +
	`"Peaks":[null,-9223372036854775808,9223372036854775807],"Troughs":[null,0],` +
	`"Snapshots":[{"bounds":[],"buckets":[],"count":0,"sum":0},` +
	`{"bounds":[1e-07,2.5],"buckets":[0,18446744073709551615,0],"count":18446744073709551615,"sum":2},` +
	`{"bounds":[1],"buckets":[0,1],"count":1,"sum":"+Inf"},{"bounds":[],"buckets":[1],"count":1,"sum":"NaN"}]}`

func TestVersion1ReadsWhole(t *testing.T) {
	for name, unmarshal := range unmarshallers {
		var s stored
		s.Sums[0].Add(9) // what was there is replaced
		s.Peaks[0].Observe(9)
		s.Peaks[1].Observe(9)
		testkit.Equal(t, name+"'s error", unmarshal([]byte(version1), &s), nil)
		testkit.Equal(t, "a count", s.Counts[2].Read(), 1<<53+1)
		testkit.Equal(t, "a sum", s.Sums[1].Read(), 0.1)
		testkit.Equal(t, "a snapshot's sum", s.Snapshots[2].Sum, inf)
		again, err := json.Marshal(&s)
		testkit.Equal(t, "Marshal's error", err, nil)
		testkit.Equal(t, name+"'s round trip", string(again), version1)
	}
}

func TestUnmarshalRefusesAndChangesNothing(t *testing.T) {
	const misused = `{"error":"striped: a Histogram must be made by NewHistogram"}`
	snapshot := newHistogram(1).Read()
	for _, c := range []struct {
		into  fmt.Stringer
		texts []string
	}{
		{float(1), []string{`"1"`, `"Inf"`, `1e999`, `[]`, misused}},
		{after(new(striped.Max), func(m *striped.Max) { m.Observe(1) }), []string{`1.5`, `"1"`, `9223372036854775808`}},
		{new(striped.Min), []string{`{}`}},
		{&snapshot, []string{`{}`, `3`, misused, `{"bounds":[null],"buckets":[1,0],"count":1,"sum":0}`, `{"bounds":[],"buckets":[-1],"count":1,"sum":0}`}},
		{new(striped.SketchSnapshot), []string{
			`{}`, snapshot.String(),
			striped.SketchSnapshot{Scale: 9}.String(),
			striped.SketchSnapshot{Count: 1}.String(),
			striped.SketchSnapshot{Min: 1}.String(),
			striped.SketchSnapshot{Count: 1, Min: 500, Max: 500, Positive: []striped.SketchBucket{{Count: 1}}}.String(),
			striped.SketchSnapshot{Count: 1, Positive: []striped.SketchBucket{{Index: 1025, Count: 1}}}.String(),
			striped.SketchSnapshot{Count: 2, Negative: []striped.SketchBucket{{Index: 1, Count: 1}, {Index: 1, Count: 1}}}.String(),
		}},
		{new(striped.Sketch), []string{new(striped.Sketch).String()}},
		{new(striped.Vec[string, striped.Max]), []string{`{}`}},
		{new(striped.InFlight), []string{`1`}},
		{striped.NewApprox(1), []string{`1`}},
		{striped.NewQuota(1), []string{`{"limit":9,"used":2}`}},
		{newHistogram(1), []string{snapshot.String()}},
		{new(striped.Map[string]), []string{`{"a":1}`, `{}`}},
	} {
		before := c.into.String()
		for name, unmarshal := range unmarshallers {
			for _, text := range c.texts {
				err := unmarshal([]byte(text), c.into)
				if err == nil || !strings.Contains(err.Error(), "striped: ") {
					t.Errorf("%s: %s into a %T gave error %v", name, text, c.into, err)
				}
				testkit.Equal(t, "the value", c.into.String(), before)
			}
		}
	}
}

func TestSketchSnapshotRoundTrips(t *testing.T) {
	const stored = `{"count":4,"sum":-1,"min":-3,"max":1,"scale":5,"positive":[{"index":0,"count":2}],` +
		`"negative":[{"index":51,"count":1}],"zero":1,"nonfinite":1}`
	var sketch striped.Sketch
	for _, v := range []float64{1, 1, -3, 0, nan} {
		sketch.Observe(v)
	}
	testkit.Equal(t, "String", sketch.String(), stored)
	for name, unmarshal := range unmarshallers {
		var s striped.SketchSnapshot
		testkit.Equal(t, name+"'s error", unmarshal([]byte(stored), &s), nil)
		testkit.Equal(t, name+" read the same", reflect.DeepEqual(s, sketch.Read()), true)
	}
}

func TestUnmarshalNamesTheCause(t *testing.T) {
	const sketch = `{"count":1,"sum":1,"min":1,"max":1,"scale":5,"positive":[{"index":0,"count":1}],"negative":[],"zero":0,"nonfinite":0}`
	for _, c := range []struct {
		into        any
		text, cause string
	}{
		{new(striped.Snapshot), `{"bounds":[2,1],"buckets":[1],"count":99,"sum":0}`, "index 1 is 1, which is not above"},
		{new(striped.Snapshot), `{"bounds":[1,"+Inf"],"buckets":[0,0,0],"count":0,"sum":0}`, "index 1 is +Inf"},
		{new(striped.Snapshot), `{"bounds":["NaN"],"buckets":[0,0],"count":0,"sum":0}`, "index 0 is NaN"},
		{new(striped.Snapshot), `{"bounds":[1,2],"buckets":[1],"count":1,"sum":0}`, "1 buckets for 2 bounds"},
		{new(striped.Snapshot), `{"bounds":[1],"buckets":[1,0],"count":99,"sum":0}`, "count is 99"},
		{new(striped.Snapshot), `{"bounds":[],"buckets":[],"count":1,"sum":0}`, "count is 1"},
		{new(striped.Snapshot), `{"bounds":[1],"buckets":[1,0],"count":1}`, "sum is missing"},
		{new(striped.Snapshot), `{"bounds":[1],"buckets":[1,null],"count":1,"sum":0}`, "buckets[1] is missing"},
		{new(striped.SketchSnapshot), strings.Replace(sketch, `"zero":0,`, "", 1), "zero is missing"},
		{new(striped.SketchSnapshot), strings.Replace(sketch, `"index":0,`, "", 1), "positive[0].index is missing"},
	} {
		if err := json.Unmarshal([]byte(c.text), c.into); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%s gave error %v, want %q", c.text, err, c.cause)
		}
	}
}
