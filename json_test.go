package atomiccounter_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/atomiccounter/atomiccounter"
	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
)

func TestJSONRoundTrips(t *testing.T) {
	random := rand.New(rand.NewPCG(13, 14))
	values := []int64{0, -1, 1<<53 + 1, math.MaxInt64, math.MinInt64}
	for range 1000 {
		values = append(values, int64(random.Uint64())>>random.IntN(64))
	}
	var from, to struct{ Hits atomiccounter.Int64 }
	for _, n := range values {
		from.Hits.Set(n)
		testkit.Equal(t, "Sprint", fmt.Sprint(&from.Hits), fmt.Sprint(n))
		data, err := json.Marshal(&from)
		testkit.Equal(t, "Marshal's error", err, nil)
		testkit.Equal(t, "Marshal", string(data), fmt.Sprintf(`{"Hits":%d}`, n))
		to.Hits.Inc()
		testkit.Equal(t, "Unmarshal's error", json.Unmarshal(data, &to), nil)
		testkit.Equal(t, "Read", to.Hits.Read(), n)
	}
}

func TestBadJSONLeavesTheValue(t *testing.T) {
	var c atomiccounter.Int64
	c.Add(7)
	testkit.Equal(t, "null", c.UnmarshalJSON([]byte("null")), nil)
	for _, text := range []string{
		"", "1.5", "1.0", "1e3", `"1"`, "true", "[1]", "{}", "+1", "01", "1_0",
		"9223372036854775808", "-9223372036854775809", strings.Repeat("9", 1<<20),
	} {
		if err := c.UnmarshalJSON([]byte(text)); err == nil || !strings.HasPrefix(err.Error(), "atomiccounter: ") || len(err.Error()) > 200 {
			t.Errorf("%.30q: got error %.300v", text, err)
		}
	}
	testkit.Equal(t, "Read", c.Read(), 7)
	testkit.Equal(t, "-0", json.Unmarshal([]byte(" -0 "), &c), nil)
	testkit.Equal(t, "Read", c.Read(), 0)
}
