package tally

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/atomiccounter/atomiccounter/internal/buckets"
)

// endedSlices are a window's ended slices, in no order. They are packed into one allocation of
// just the right size, since a program may have many quiet windows.
type endedSlices []byte

// An endedSlice is its end in 8 bytes, its whole length in 4, and its packed content.
type endedSlice []byte

const sliceHeader = 8 + 4

func (s endedSlice) end() time.Duration { return time.Duration(binary.LittleEndian.Uint64(s)) }

func (s endedSlice) content(scale int) buckets.Sketch { return buckets.Unpack(s[sliceHeader:], scale) }

func (list endedSlices) all(yield func(endedSlice) bool) {
	for len(list) > 0 {
		length := binary.LittleEndian.Uint32(list[8:])
		if !yield(endedSlice(list[:length])) {
			return
		}
		list = list[length:]
	}
}

// with returns the list with one more slice.
func (list endedSlices) with(end time.Duration, content buckets.Sketch) endedSlices {
	packed := content.Pack()
	var header [sliceHeader]byte
	binary.LittleEndian.PutUint64(header[:], uint64(end))
	binary.LittleEndian.PutUint32(header[8:], uint32(sliceHeader+len(packed)))
	if len(list)+len(header)+len(packed) > cap(list) {
		return slices.Concat(list, header[:], packed)
	}
	return append(append(list, header[:]...), packed...)
}

// since drops the slices that ended before the given time, in place.
func (list endedSlices) since(earliest time.Duration) endedSlices {
	kept := list[:0]
	for slice := range list.all {
		if slice.end() >= earliest {
			kept = append(kept, slice...)
		}
	}
	if len(kept) == 0 {
		return nil
	}
	return kept
}
