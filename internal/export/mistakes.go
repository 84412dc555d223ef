package export

import "sync/atomic"

// Mistakes reports what is wrong with a metric without failing its collection,
// and without repeating itself every time. The zero value needs only Report.
type Mistakes struct {
	Report  func(error)
	ongoing atomic.Bool
}

// Note takes a collection's mistake, or nil. It reports one unless the collection
// before had a mistake too.
func (m *Mistakes) Note(mistake error) {
	reported := m.ongoing.Swap(mistake != nil)
	if mistake != nil && !reported {
		m.Report(mistake)
	}
}
