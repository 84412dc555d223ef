package striped_test

import (
	"encoding/json"
	"expvar"
	"fmt"
	"net/http/httptest"
	"reflect"
	"testing"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
	"github.com/atomiccounter/atomiccounter/striped"
)

func after[T any](value *T, use func(*T)) *T {
	use(value)
	return value
}

func float(x float64) *striped.Float64 {
	return after(new(striped.Float64), func(f *striped.Float64) { f.Add(x) })
}

func keyed[K comparable](maxKeys int, keys ...K) *striped.Map[K] {
	m := striped.NewMap[K](maxKeys)
	for _, key := range keys {
		m.Add(key, 1)
	}
	return m
}

var published = expvar.NewMap("striped")

func TestStringIsJSON(t *testing.T) {
	for want, metric := range map[string]expvar.Var{
		`0.1`:    float(0.1),
		`1e+300`: float(1e300),
		`"+Inf"`: float(inf),
		`"-Inf"`: float(-inf),
		`"NaN"`:  float(nan),
		`null`:   new(striped.Max),
		`-3`:     after(new(striped.Max), func(m *striped.Max) { m.Observe(-3) }),
		`0`:      after(new(striped.Min), func(m *striped.Min) { m.Observe(0) }),
		`1`:      after(new(striped.InFlight), (*striped.InFlight).Inc),
		`5`:      after(striped.NewApprox(100), func(a *striped.Approx) { a.Add(5) }),

		`{"limit":9,"used":2}`: after(striped.NewQuota(9), func(q *striped.Quota) { q.TryAcquire(2) }),

		`{"bounds":[1,2.5],"buckets":[0,1,0],"count":1,"sum":2}`: after(newHistogram(1, 2.5), func(h *striped.Histogram) { h.Observe(2) }),
		`{"bounds":[],"buckets":[1],"count":1,"sum":"NaN"}`:      after(newHistogram(inf), func(h *striped.Histogram) { h.Observe(nan) }).Read(),

		`{}`:                           new(striped.Map[int]),
		`{"\"\n":1,"\u003cb\u003e":1}`: keyed(9, "\"\n", "<b>"),
		"{\"a\uFFFD\":3}":              keyed(9, "a\xff", "a\xfe", "a\uFFFD"),
		`{"(overflow)":2,"1.5":1}`:     keyed(1, 1.5, 2, nan),
		`{"1":2,"\u003cnil\u003e":1}`:  keyed[any](9, 1, "1", nil),
		`{"{/ 200}":1}`:                keyed(9, label{"/", 200}),

		`{"error":"striped: a Histogram must be made by NewHistogram"}`: new(striped.Histogram),
		`{"error":"striped: a Quota must be made by NewQuota"}`:         new(striped.Quota),
		`{"error":"striped: an Approx must be made by NewApprox"}`:      new(striped.Approx),
	} {
		testkit.Equal(t, "String", metric.String(), want)
		data, err := json.Marshal(metric)
		testkit.Equal(t, "Marshal's error", err, nil)
		testkit.Equal(t, "Marshal", string(data), want)
		published.Set(want, metric)
	}

	page := httptest.NewRecorder()
	expvar.Handler().ServeHTTP(page, httptest.NewRequest("GET", "/debug/vars", nil))
	var vars struct{ Striped map[string]any }
	testkit.Equal(t, "the page's error", json.Unmarshal(page.Body.Bytes(), &vars), nil)
	testkit.Equal(t, "a value on the page", vars.Striped["0.1"], 0.1)
}

type backend struct{ secrets map[string]string }

type namedBackend struct{ backend }

func (*namedBackend) String() string { return "named" }

func TestKeysPointerIsNotFollowed(t *testing.T) {
	private := backend{map[string]string{"password": "hunter2"}}
	type holder struct{ B any }
	for key, want := range map[any]string{
		&private:                  fmt.Sprintf("%p", &private),
		&private.secrets:          fmt.Sprintf("%p", &private.secrets),
		holder{&private}:          fmt.Sprintf("{%p}", &private),
		&namedBackend{private}:    "named",
		reflect.ValueOf(&private): "<*striped_test.backend Value>",
		(*backend)(nil):           "<nil>",
	} {
		var got map[string]int
		testkit.Equal(t, "the error", json.Unmarshal([]byte(keyed(9, key).String()), &got), nil)
		testkit.Equal(t, fmt.Sprintf("%q in %v", want, got), got[want], 1)
	}
}
