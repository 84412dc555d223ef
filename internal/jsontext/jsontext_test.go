package jsontext

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
)

func TestEveryFloatReadsBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := []float64{0, 1e21, 1e-7, math.Inf(1), math.Inf(-1), math.NaN()}
	for range 5000 {
		values = append(values, math.Float64frombits(random.Uint64()))
	}
	var read []Float
	testkit.Equal(t, "the error", json.Unmarshal([]byte(Array(values, FormatFloat)), &read), nil)
	testkit.Equal(t, "the values", fmt.Sprint(read), fmt.Sprint(values))
	testkit.Equal(t, "null is refused", json.Unmarshal([]byte("[null]"), &read) != nil, true)
}

func TestObjectSortsGroupsAndEscapes(t *testing.T) {
	count := func(to []byte, alike []Member[bool]) []byte { return strconv.AppendInt(to, int64(len(alike)), 10) }
	members := []Member[bool]{{Name: "b"}, {Name: `</script>"`}, {Name: "b"}, {Name: "\n"}}
	testkit.Equal(t, "the object", Object(members, count), `{"\n":1,"\u003c/script\u003e\"":1,"b":2}`)
	testkit.Equal(t, "an empty object", Object(nil, count), "{}")
}

func TestPanicBecomesAnObject(t *testing.T) {
	testkit.Equal(t, "Render", Render(func() string { panic(`a "cause"`) }), `{"error":"a \"cause\""}`)
	testkit.Equal(t, "Marshal", Marshal(math.NaN()), `{"error":"json: unsupported value: NaN"}`)
}

func TestNames(t *testing.T) {
	private := &struct{ secret string }{"hidden"}
	testkit.Equal(t, "a pointer's name", Name(private), fmt.Sprintf("%p", private))
	testkit.Equal(t, "a struct's name", Name(*private), "{hidden}")
	testkit.Equal(t, "invalid UTF-8", Valid("a\xffb"), "a\uFFFDb")
}
