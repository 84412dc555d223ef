// Package jsontext turns keys into names, and writes and reads the pieces of JSON that
// encoding/json would refuse or be slow at.
package jsontext

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Render returns what write does. If that panics, as the read of a misused metric does,
// Render returns the cause as a JSON object, since the panic would end a whole page.
func Render(write func() string) (text string) {
	defer func() {
		if cause := recover(); cause != nil {
			text = `{"error":` + string(appendQuoted(nil, Name(cause))) + "}"
		}
	}()
	return write()
}

// Marshal is json.Marshal, with an error rendered as by Render.
func Marshal(value any) string {
	return Render(func() string {
		data, err := json.Marshal(value)
		if err != nil {
			panic(err)
		}
		return string(data)
	})
}

// A Member is a name and a value for an object. Several may have the same name.
type Member[V any] struct {
	Name  string
	Value V
}

// Object sorts members, and returns an object that has each of their names once. It calls
// appendValue with all the members of one name.
func Object[V any](members []Member[V], appendValue func(to []byte, alike []Member[V]) []byte) string {
	const typicalMember = 32 // bytes
	slices.SortFunc(members, func(a, b Member[V]) int { return strings.Compare(a.Name, b.Name) })
	object := append(make([]byte, 0, typicalMember*len(members)+2), '{')
	for len(members) > 0 {
		alike := 1
		for alike < len(members) && members[alike].Name == members[0].Name {
			alike++
		}
		object = appendQuoted(object, members[0].Name)
		object = append(object, ':')
		object = appendValue(object, members[:alike])
		members = members[alike:]
		if len(members) > 0 {
			object = append(object, ',')
		}
	}
	return string(append(object, '}'))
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

// Array returns an array of the list's elements, each as format writes it.
func Array[T any](list []T, format func(T) string) string {
	texts := make([]string, len(list))
	for i, element := range list {
		texts[i] = format(element)
	}
	return "[" + strings.Join(texts, ",") + "]"
}

// FormatFloat returns x as a number, or as "+Inf", "-Inf" or "NaN" in quotes.
func FormatFloat(x float64) string {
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

// A Float reads what FormatFloat writes.
type Float float64

// UnmarshalJSON refuses null, which would otherwise read as 0 in an array.
func (x *Float) UnmarshalJSON(data []byte) error {
	switch string(data) {
	case `"+Inf"`:
		*x = Float(math.Inf(1))
	case `"-Inf"`:
		*x = Float(math.Inf(-1))
	case `"NaN"`:
		*x = Float(math.NaN())
	case "null":
		return errors.New("null is not a number")
	default:
		return json.Unmarshal(data, (*float64)(x))
	}
	return nil
}

// UnmarshalWhole is json.Unmarshal, and also refuses a value that leaves a pointer or a
// slice nil anywhere in **into. So a struct of such fields has required members. For null,
// it leaves *into nil.
func UnmarshalWhole[T any](data []byte, into **T) error {
	err := json.Unmarshal(data, into)
	if err != nil || *into == nil {
		return err
	}
	if path, found := findNil(reflect.ValueOf(*into).Elem()); found {
		return fmt.Errorf("%s is missing or null", strings.TrimPrefix(path, "."))
	}
	return nil
}

// findNil returns the path to a nil pointer or slice in v.
func findNil(v reflect.Value) (path string, found bool) {
	switch v.Kind() {
	case reflect.Pointer:
		return "", v.IsNil()
	case reflect.Slice:
		for i := range v.Len() {
			if path, found := findNil(v.Index(i)); found {
				return fmt.Sprintf("[%d]%s", i, path), true
			}
		}
		return "", v.IsNil()
	case reflect.Struct:
		for i := range v.NumField() {
			if path, found := findNil(v.Field(i)); found {
				return "." + strings.ToLower(v.Type().Field(i).Name) + path, true
			}
		}
	}
	return "", false
}
