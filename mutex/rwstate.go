package mutex

// An rwState is the word that says who has an RWMutex, and who wants it.
//
//	bits 32-63  readers        those that hold the lock, plus those that have met the writer and not yet parked
//	bits 5-31   departing      those of the readers that the writer still waits for
//	bit 4       readersParked  a readerGroup sleeps until the writer's Unlock
//	bit 3       writerParked   the writer sleeps until departing is zero
//	bit 2       spread         readers are also counted in the cells, so readers alone means nothing
//	bit 1       phase          flips at each Unlock
//	bit 0       writing        a writer holds the lock, or waits for departing readers
//
// Only the holder of the writers' Mutex changes spread, phase and writing, and it never sets
// spread and writing together. readers is signed, and wraps around without touching the rest.
type rwState uint64

const (
	writing       = 1 << 0
	phase         = 1 << 1
	spread        = 1 << 2
	writerParked  = 1 << 3
	readersParked = 1 << 4
	oneDeparting  = 1 << 5
	oneReader     = 1 << 32

	// A writer learns how many readers hold the lock only by setting writing, and they may
	// depart at once. So it adds this to departing in the same step, and corrects it next.
	departingBias = 1 << 26
)

func (s rwState) has(bits rwState) bool { return s&bits != 0 }
func (s rwState) readers() int32        { return int32(s >> 32) }
func (s rwState) departing() uint32     { return uint32(s) / oneDeparting }

// writerHolds reports whether a writer has the lock, with no reader left in it.
func (s rwState) writerHolds() bool { return s.has(writing) && s.departing() == 0 }

// withoutDeparting returns the state after a reader has departed. The last one takes on the
// task of waking the writer, and so clears writerParked.
func (s rwState) withoutDeparting() rwState {
	s -= oneDeparting
	if s.departing() == 0 {
		return s &^ writerParked
	}
	return s
}

// unlocked returns the state after the writer has unlocked.
func (s rwState) unlocked() rwState { return s&^(writing|readersParked) ^ phase }

func (rw *RWMutex) load() rwState { return rwState(rw.state.Load()) }

// change replaces the state, and returns false if it is no longer from.
func (rw *RWMutex) change(from, to rwState) bool {
	return rw.state.CompareAndSwap(uint64(from), uint64(to))
}

// add returns the new state.
func (rw *RWMutex) add(delta int64) rwState { return rwState(rw.state.Add(uint64(delta))) }
