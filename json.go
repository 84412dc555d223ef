package atomiccounter

import (
	"errors"
	"strconv"
)

// String returns the value in decimal, which makes an *Int64 an expvar.Var.
func (c *Int64) String() string { return strconv.FormatInt(c.Read(), 10) }

// MarshalJSON returns the value as a JSON number.
func (c *Int64) MarshalJSON() ([]byte, error) { return strconv.AppendInt(nil, c.Read(), 10), nil }

// UnmarshalJSON sets the counter to a JSON integer, and ignores null. For
// anything else, such as a fraction, a string or a number that an int64 cannot
// hold, it returns an error and leaves the value as it was.
func (c *Int64) UnmarshalJSON(data []byte) error {
	text := string(data)
	if text == "null" {
		return nil
	}
	// ParseInt alone would take +1 and 01, which are not JSON.
	n, err := strconv.ParseInt(text, 10, 64)
	isJSON := text == strconv.FormatInt(n, 10) || text == "-0"
	if err != nil || !isJSON {
		const shown = 40
		if len(text) > shown {
			text = text[:shown] + "..."
		}
		return errors.New("atomiccounter: " + strconv.Quote(text) + " is not a JSON integer in the range of an int64")
	}
	c.Set(n)
	return nil
}
