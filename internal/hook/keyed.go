package hook

// Content returns the Keyed[K] for a *striped.Map[K] or a *striped.Vec[K, M].
var Content func(mapOrVec any) any

// A Keyed is the content of a Map or a Vec.
type Keyed[K comparable] struct {
	Keys      func(yield func(Key[K]) bool)
	Overflow  any // a Map's *atomiccounter.Int64
	Listeners *Listeners[K]
}

// A Key is one life of a key, and what it holds. A key that is deleted and added again
// starts another life.
type Key[K comparable] struct {
	Key    K
	Life   Life
	Total  int64 // in a Map
	Metric any   // in a Vec, the *M
}

// A Life is a pointer that identifies one life of a key.
type Life interface {
	// Removed turns true before any listener hears of the Delete.
	Removed() bool
}
