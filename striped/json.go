package striped

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/atomiccounter/atomiccounter/internal/series"
)

// String returns the sum as a JSON number, or as "+Inf", "-Inf" or "NaN" in quotes.
func (f *Float64) String() string { return render(func() string { return formatFloat(f.Read()) }) }

// String returns the largest value as a JSON number, or null if there is none.
func (m *Max) String() string { return render(func() string { return formatOrNull(m.Read()) }) }

// String returns the smallest value as a JSON number, or null if there is none.
func (m *Min) String() string { return render(func() string { return formatOrNull(m.Read()) }) }

// String returns the amount in flight as a JSON number.
func (g *InFlight) String() string { return render(func() string { return formatInt(g.Read()) }) }

// String returns the exact value as a JSON number.
func (a *Approx) String() string { return render(func() string { return formatInt(a.Read()) }) }

// String returns a JSON object with the members limit and used.
func (q *Quota) String() string {
	return render(func() string {
		used, limit := q.Read()
		return fmt.Sprintf(`{"limit":%d,"used":%d}`, limit, used)
	})
}

// String returns the String of a snapshot.
func (h *Histogram) String() string { return render(func() string { return h.Read().String() }) }

// String returns a JSON object with the members bounds, buckets, count and sum.
// Numbers that JSON lacks are written as in [Float64.String].
func (s Snapshot) String() string {
	return fmt.Sprintf(`{"bounds":%s,"buckets":%s,"count":%d,"sum":%s}`, formatList(s.Bounds, formatFloat),
		formatList(s.Buckets, func(n uint64) string { return strconv.FormatUint(n, 10) }), s.Count, formatFloat(s.Sum))
}

// String returns a JSON object with a member for each key, named as fmt.Sprint
// prints it, except that a pointer with no String method is named by its address.
// Invalid UTF-8 is replaced, and keys that then have the same name are summed. An
// Overflow other than zero is added to the member "(overflow)".
func (m *Map[K]) String() string {
	return render(func() string {
		var name [1]string
		all, _ := series.Collect(m.All(), m.Len(), 1, func(key K) []string {
			name[0] = series.Name(key)
			return name[:]
		})
		if overflow := m.Overflow(); overflow != 0 {
			all = append(all, series.Series{Values: []string{overflowName}, Total: overflow})
		}
		object := append(make([]byte, 0, 32*len(all)+2), '{')
		for _, s := range series.Merge(all) {
			object = appendName(object, s.Values[0])
			object = strconv.AppendInt(object, s.Total, 10)
		}
		return string(append(object, '}'))
	})
}

// MarshalJSON returns what String does.
func (f *Float64) MarshalJSON() ([]byte, error) { return []byte(f.String()), nil }

// MarshalJSON returns what String does.
func (m *Max) MarshalJSON() ([]byte, error) { return []byte(m.String()), nil }

// MarshalJSON returns what String does.
func (m *Min) MarshalJSON() ([]byte, error) { return []byte(m.String()), nil }

// MarshalJSON returns what String does.
func (g *InFlight) MarshalJSON() ([]byte, error) { return []byte(g.String()), nil }

// MarshalJSON returns what String does.
func (a *Approx) MarshalJSON() ([]byte, error) { return []byte(a.String()), nil }

// MarshalJSON returns what String does.
func (q *Quota) MarshalJSON() ([]byte, error) { return []byte(q.String()), nil }

// MarshalJSON returns what String does.
func (h *Histogram) MarshalJSON() ([]byte, error) { return []byte(h.String()), nil }

// MarshalJSON returns what String does.
func (s Snapshot) MarshalJSON() ([]byte, error) { return []byte(s.String()), nil }

// MarshalJSON returns what String does.
func (m *Map[K]) MarshalJSON() ([]byte, error) { return []byte(m.String()), nil }

// render returns what read does. If the metric has been misused, it returns the
// cause as JSON, since a panic would take a whole page with it.
func render(read func() string) (text string) {
	defer func() {
		if cause := recover(); cause != nil {
			text = `{"error":` + string(appendQuoted(nil, series.Name(cause))) + "}"
		}
	}()
	return read()
}

const overflowName = "(overflow)"

// appendName begins a member of an object, which has at least its opening brace.
func appendName(object []byte, name string) []byte {
	if len(object) > 1 {
		object = append(object, ',')
	}
	return append(appendQuoted(object, name), ':')
}

// appendQuoted leaves to encoding/json any text that needs escaping, for JSON or
// for HTML.
func appendQuoted(to []byte, text string) []byte {
	for i := range len(text) {
		c := text[i]
		printable := ' ' <= c && c <= '~'
		special := c == '"' || c == '\\' || c == '<' || c == '>' || c == '&'
		if !printable || special {
			quoted, _ := json.Marshal(text) // a string always marshals
			return append(to, quoted...)
		}
	}
	to = append(to, '"')
	to = append(to, text...)
	return append(to, '"')
}

func formatInt(n int64) string { return strconv.FormatInt(n, 10) }

func formatOrNull(n int64, ok bool) string {
	if !ok {
		return "null"
	}
	return formatInt(n)
}

func formatFloat(x float64) string {
	format := byte('f')
	if size := math.Abs(x); size >= 1e21 || 0 < size && size < 1e-6 {
		format = 'e'
	}
	text := strconv.FormatFloat(x, format, -1, 64)
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return `"` + text + `"`
	}
	return text
}

func formatList[T any](list []T, format func(T) string) string {
	texts := make([]string, len(list))
	for i, element := range list {
		texts[i] = format(element)
	}
	return "[" + strings.Join(texts, ",") + "]"
}
