package promfast

import (
	"math"
	"slices"
	"time"

	dto "github.com/prometheus/client_model/go"

	"github.com/atomiccounter/atomiccounter/internal/cell"
)

// nativeExemplars are the few that a native histogram keeps, spread over the range of its values.
// They are chosen by the client's rules, so that the page is the same.
type nativeExemplars struct {
	lock exemplarLock
	kept []loggedExemplar // by rising value
}

type loggedExemplar struct {
	exemplar
	log float64 // of its value; NaN for a negative one
}

func (n *nativeExemplars) store(v float64, labels []byte, most int, ttl time.Duration) {
	locked := n.lock.lockToStore()
	if !locked {
		return
	}
	defer n.lock.endStore()
	now := cell.Clock()
	fresh := loggedExemplar{log: math.Log(v)}
	var place int
	if len(n.kept) < most {
		place = n.firstWhere(func(kept float64) bool { return v < kept })
	} else {
		place = n.firstWhere(func(kept float64) bool { return v <= kept })
		victim := n.victim(fresh.log, place, now, ttl)
		fresh.labels = n.kept[victim].labels // for its memory
		n.kept = slices.Delete(n.kept, victim, victim+1)
		if victim < place {
			place--
		}
	}
	fresh.set(v, now, labels)
	n.kept = slices.Insert(n.kept, place, fresh)
}

// firstWhere returns the index of the first exemplar whose value passes, or the length of the list.
func (n *nativeExemplars) firstWhere(passes func(value float64) bool) (i int) {
	for i < len(n.kept) && !passes(n.kept[i].value) {
		i++
	}
	return i
}

// victim returns the exemplar that makes way for a new one, which belongs at place. That is the
// oldest, if it has outlived ttl. Otherwise it is the older of the two neighbours that are
// nearest in proportion, the new one included.
func (n *nativeExemplars) victim(log float64, place int, now, ttl time.Duration) int {
	oldest, victim := 0, 0
	var nearest float64
	for i := 1; i < len(n.kept); i++ {
		if n.kept[i].time < n.kept[oldest].time {
			oldest = i
		}
		if gap := math.Abs(n.kept[i].log - n.kept[i-1].log); i == 1 || gap < nearest {
			nearest = gap
			victim = i - 1
			if n.kept[i].time < n.kept[i-1].time {
				victim = i
			}
		}
	}
	if now-n.kept[oldest].time > ttl {
		return oldest
	}
	for neighbour := max(0, place-1); neighbour <= min(place, len(n.kept)-1); neighbour++ {
		if gap := math.Abs(log - n.kept[neighbour].log); gap < nearest {
			nearest = gap
			victim = neighbour
		}
	}
	return victim
}

func (n *nativeExemplars) appendTo(messages []*dto.Exemplar) []*dto.Exemplar {
	n.lock.lockToRead()
	defer n.lock.endRead()
	for i := range n.kept {
		messages = append(messages, n.kept[i].asMessage())
	}
	return messages
}
