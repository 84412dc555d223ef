package index

// These methods, with RemoveHashed, are for a caller that hashes its keys itself, with
// [Plan.HashStrings]. It must not also use Find, Insert or Remove on the same index.

// First returns the first entry that has the given hash, or nil. That is nearly always the
// only one, so a caller can compare its key without building a K.
func (l *Index[K, V]) First(hash uint64) *Entry[K, V] {
	ix := l.store.Load()
	if ix == nil {
		return nil
	}
	t := *ix.tables[shardOf(hash)].Load()
	for i := hash; ; i++ {
		if e := t[i&uint64(len(t)-1)].Load(); e == nil || e.hash == hash {
			return e
		}
	}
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
