package promfast

import (
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
)

// Only a collision of hashes shows a lookup another series's key, so this tests hasValues alone.
func TestKeyHasOnlyItsOwnValues(t *testing.T) {
	lengths := []int{127, 128, 129, 256, 1<<14 - 1, 1 << 14}
	for n := range 41 {
		lengths = append(lengths, n)
	}
	for _, n := range lengths {
		value := strings.Repeat("x", n)
		key := string(appendKey(nil, value, "", value))
		testkit.Equal(t, "its values come back", slices.Equal(appendValues(nil, key), []string{value, "", value}), true)
		for _, other := range lengths {
			testkit.Equal(t, "a match by length", hasValues(key, []string{value, "", strings.Repeat("x", other)}), other == n)
		}
		for i := range min(n, 300) {
			changed := value[:i] + "y" + value[i+1:]
			testkit.Equal(t, "a match with a changed byte", hasValues(key, []string{changed, "", value}), false)
		}
	}
}

func TestSeriesWithOneHashStayApart(t *testing.T) {
	v := NewCounterVec(prometheus.CounterOpts{Name: "c"}, []string{"k"})
	squatter := v.family.insert(v.planned().HashStrings([]string{"b"}), appendKey(nil, "a"))
	found := v.WithLabelValues("b")
	testkit.Equal(t, "the lookup found the other series", found == squatter.Value.metric, false)
	testkit.Equal(t, "the next lookup", v.WithLabelValues("b"), found)
	testkit.Equal(t, "deleted", v.DeleteLabelValues("b"), true)
	testkit.Equal(t, "the other was deleted", squatter.Removed(), false)
}
