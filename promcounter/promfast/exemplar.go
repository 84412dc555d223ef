package promfast

import (
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/atomiccounter/atomiccounter/internal/cell"
	"github.com/atomiccounter/atomiccounter/promcounter/internal/page"
)

// An exemplar is stored as bytes that the next one overwrites, so a write allocates nothing.
// A scrape makes it into a message, once.
type exemplar struct {
	labels  []byte // names and values in turn, as in a key
	value   float64
	time    time.Duration // by cell.Clock
	isSet   bool
	message *dto.Exemplar
}

// Most exemplars are a trace's id and a span's.
const exemplarOnStack = 2 * prometheus.ExemplarMaxRunes

// packExemplar appends an exemplar's labels. It panics where the client would.
func packExemplar(packed []byte, labels prometheus.Labels) []byte {
	plain := true
	for name, value := range labels {
		plain = plain && page.IsPlainName(name) && !strings.HasPrefix(name, "__") && utf8.ValidString(value)
		packed = appendKey(packed, name, value)
		if len(labels) == 1 {
			break // the usual case; looking for another label would take as long again
		}
	}
	if !plain || len(packed)-2*len(labels) > prometheus.ExemplarMaxRunes {
		clientsCounter().(prometheus.ExemplarAdder).AddWithExemplar(0, copyOf(labels)) // it decides
	}
	return packed
}

func (e *exemplar) set(v float64, now time.Duration, labels []byte) {
	e.labels = append(e.labels[:0], labels...)
	e.value = v
	e.time = now
	e.isSet = true
	e.message = nil
}

// asMessage returns nil if e has never been set.
func (e *exemplar) asMessage() *dto.Exemplar {
	if e.message != nil || !e.isSet {
		return e.message
	}
	value := e.value
	e.message = &dto.Exemplar{Value: &value, Timestamp: timestamppb.New(wallTime(e.time))}
	texts := appendValues(nil, string(e.labels))
	for i := 0; i < len(texts); i += 2 {
		e.message.Label = append(e.message.Label, &dto.LabelPair{Name: &texts[i], Value: &texts[i+1]})
	}
	return e.message
}

// An exemplarLock lets a writer drop its exemplar if another writer has the lock. One of two
// concurrent exemplars would be lost in any case.
type exemplarLock struct {
	mu                     sync.Mutex
	readsBegun, readsEnded atomic.Uint32
}

// lockToStore waits only if a scrape may have the lock.
func (l *exemplarLock) lockToStore() (locked bool) {
	ended := l.readsEnded.Load()
	locked = l.mu.TryLock()
	if locked || l.readsBegun.Load() == ended {
		return locked
	}
	l.mu.Lock()
	return true
}

func (l *exemplarLock) endStore() { l.mu.Unlock() }

func (l *exemplarLock) lockToRead() {
	l.readsBegun.Add(1)
	l.mu.Lock()
}

func (l *exemplarLock) endRead() {
	l.mu.Unlock()
	l.readsEnded.Add(1)
}

// An exemplarSlot holds the latest exemplar of a counter or a classic bucket.
type exemplarSlot struct {
	lock   exemplarLock
	latest exemplar
}

func (s *exemplarSlot) store(v float64, labels []byte) {
	locked := s.lock.lockToStore()
	if locked {
		s.latest.set(v, cell.Clock(), labels)
		s.lock.endStore()
	}
}

// load returns nil if s is nil or empty.
func (s *exemplarSlot) load() *dto.Exemplar {
	if s == nil {
		return nil
	}
	s.lock.lockToRead()
	defer s.lock.endRead()
	return s.latest.asMessage()
}
