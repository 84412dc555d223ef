package index

import "unsafe"

// These methods, with RemoveHashed, are for a caller that hashes its keys itself, with
// [Plan.HashStrings]. It must not also use Find, Insert or Remove on the same index.

// First returns the first entry that has the hash of list under plan, or nil. That is nearly
// always the only one, so a caller can compare its key without building a K. It also returns nil
// if list does not fit plan.
func (l *Index[K, V]) First(plan *Plan, list []string) *Entry[K, V] {
	ix := l.store.Load()
	if ix == nil || len(list) != len(plan.fields) {
		return nil
	}
	hash := spread(plan.sum(unsafe.Pointer(unsafe.SliceData(list))))
	t := *ix.tables[shardOf(hash)].Load()
	for i := hash; ; i++ {
		if e := t[i&uint64(len(t)-1)].Load(); e == nil || e.hash == hash {
			return e
		}
	}
}

// FindHashed returns the entry with the given hash and key, or nil.
func (l *Index[K, V]) FindHashed(hash uint64, key K) *Entry[K, V] {
	ix := l.store.Load()
	if ix == nil {
		return nil
	}
	_, e := ix.find(hash, key)
	return e
}

// Put inserts fresh and returns it, unless the index has an entry with the same hash and key.
// It then returns that one.
func (l *Index[K, V]) Put(hash uint64, fresh *Entry[K, V]) *Entry[K, V] {
	ix := l.store.Load()
	if ix == nil {
		ix = l.create()
	}
	fresh.hash = hash
	return ix.insert(fresh, 0)
}
