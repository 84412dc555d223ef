package promfast

import (
	dto "github.com/prometheus/client_model/go"
)

// A series that has expired may have been kept by the program. It passes every call to its
// successor: the family's series with the same labels. It keeps that successor until that expires
// too. So if the user deletes the successor, both stay dead.

// A link leads from expired series to their successor. It is cut when that expires, or one kept
// series could keep a chain of all the later ones alive.
type link[M any] struct{ lazy[entry[M]] }

func cutLinkTo[M any](e *entry[M]) {
	if extras := e.Value.extras.Load(); extras != nil {
		if l := extras.linkToIt.Load(); l != nil {
			l.Store(nil)
		}
	}
}

// successor returns the series that takes an expired one's writes, and makes it if need be.
func (s *series[M]) successor() M {
	for {
		if next := s.findSuccessor(); next != nil {
			return next.Value.metric
		}
		s.family().insert(s.entry.Hash(), []byte(s.entry.Key))
	}
}

// findSuccessor returns nil if there is none. Racing calls all find the same one.
func (s *series[M]) findSuccessor() *entry[M] {
	slot := &keptExtrasOf(&s.entry).successor
	for {
		old := slot.Load()
		if old != nil {
			if next := old.Load(); next != nil && !next.Value.life.hasExpired() {
				return next
			}
		}
		next := s.family().series.FindHashed(s.entry.Hash(), s.entry.Key)
		if next == nil || next.Value.life.hasExpired() {
			return nil
		}
		fresh := new(link[M])
		fresh.Store(next)
		slot.CompareAndSwap(old, keptExtrasOf(next).linkToIt.offer(fresh))
		if next.Value.life.hasExpired() { // perhaps before it had the link
			cutLinkTo(next)
		}
	}
}

// family is for a series that has expired.
func (s *series[M]) family() *family[M] {
	return s.entry.Value.naming.labels.expiry.Load().family.(*family[M])
}

// Write implements prometheus.Metric. An expired series shows its successor, or else zero.
func (s *series[M]) Write(out *dto.Metric) error {
	shown := &s.entry
	if shown.Value.life.hasExpired() {
		shown = s.findSuccessor()
	}
	if shown == nil {
		shown = s.family().newSeries(s.entry.Value.naming, []byte(s.entry.Key))
	}
	return any(shown.Value.metric).(expirable).writeOwn(out)
}
