package index

import (
	"bytes"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/atomiccounter/atomiccounter/internal/dev/testkit"
)

func (l *Index[K, V]) isSplit() bool { return len(l.store.Load().shards.Load().all) > 1 }

func TestSplitHidesNoKey(t *testing.T) {
	testkit.SetProcs(t, 2)
	const stays, writers, each = keysBeforeSplit - 4, 3, 8
	for range 300 {
		var index Index[int, struct{}]
		for key := range stays {
			index.Insert(key, 0, nil)
		}
		testkit.Equal(t, "split at first", index.isSplit(), false)
		var reads atomic.Int64
		stop := testkit.InBackground(func() {
			listed := 0
			for e := range index.All() {
				if found, _ := index.Find(e.Key); found == e && e.Key < stays {
					listed++
				}
			}
			testkit.Equal(t, "the keys that stay", listed, stays)
			reads.Add(1)
		})
		testkit.Eventually(t, "the reader runs", func() bool { return reads.Load() > 0 })
		testkit.Parallel(writers, func(writer int) {
			for i := range each {
				index.Insert(stays+writer*each+i, 0, nil)
			}
		})
		stop()
		testkit.Equal(t, "split in the end", index.isSplit(), true)
		testkit.Equal(t, "Len", index.Len(), stays+writers*each)
		for key := range stays + writers*each {
			testkit.Equal(t, "a key can be removed", index.Remove(key) != nil, true)
		}
	}
}

// The writer has chosen the single shard, and waits for its lock while it is split.
func TestWriterFollowsASplit(t *testing.T) {
	var index Index[int, struct{}]
	index.Insert(0, 0, nil)
	ix := index.store.Load()
	single := ix.shards.Load().all[0]
	single.mu.Lock()
	made := make(chan struct{})
	stop := testkit.InBackground(func() {
		index.Insert(1, 0, func() *Entry[int, struct{}] {
			close(made)
			return new(Entry[int, struct{}])
		})
	})
	<-made
	testkit.Eventually(t, "the writer waits", func() bool {
		stacks := make([]byte, 1<<16)
		return bytes.Contains(stacks[:runtime.Stack(stacks, true)], []byte("sync.(*Mutex).Lock"))
	})
	ix.split(single)
	single.mu.Unlock()
	stop()
	testkit.Equal(t, "Len", index.Len(), 2)
}
