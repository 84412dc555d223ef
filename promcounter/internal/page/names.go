package page

import (
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/model"
)

// IsPlainName reports whether every version of the client takes a label's name, and writes it as
// it is in every format.
func IsPlainName(name string) bool {
	for i := range len(name) {
		c := name[i]
		isLetter := 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_'
		if !isLetter && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	return name != ""
}

// IsPlainMetricName is IsPlainName for the name of a metric, which may have colons.
func IsPlainMetricName(name string) bool { return IsPlainName(strings.ReplaceAll(name, ":", "_")) }

// checkedNames has the last name in each place of a list of labels that needed no escaping. The next
// series usually has the same.
type checkedNames []string

// needNoEscaping reports whether the labels are all plain, and the same under any escaping.
func (checked *checkedNames) needNoEscaping(pairs []*dto.LabelPair) bool {
	for place, pair := range pairs {
		name := pair.GetName()
		if place < len(*checked) && name == (*checked)[place] {
			continue
		}
		if !IsPlainName(name) || name == model.MetricNameLabel { // whose value is a name
			return false
		}
		*checked = append((*checked)[:place], name)
	}
	return true
}
