package buckets

import (
	"encoding/binary"
	"math"
)

// Pack returns s, apart from its scale, in about 30 bytes and 2 or 3 for each bucket. The
// form is for memory only, and may change.
func (s Sketch) Pack() (packed []byte) {
	for _, x := range [...]float64{s.Sum, s.Min, s.Max} {
		packed = binary.LittleEndian.AppendUint64(packed, math.Float64bits(x))
	}
	lastKey := 0
	add := func(key int, count uint64) {
		if count > 0 {
			packed = binary.AppendUvarint(packed, uint64(key-lastKey))
			packed = binary.AppendUvarint(packed, count)
			lastKey = key
		}
	}
	for _, bucket := range s.Negative {
		add(Key(bucket.Index, true), bucket.Count)
	}
	add(ZeroKey, s.Zero)
	for _, bucket := range s.Positive {
		add(Key(bucket.Index, false), bucket.Count)
	}
	add(NonFiniteKey, s.NonFinite)
	return packed
}

// Unpack is the inverse of Pack.
func Unpack(packed []byte, scale int) Sketch {
	var floats [3]float64
	for i := range floats {
		floats[i] = math.Float64frombits(binary.LittleEndian.Uint64(packed))
		packed = packed[8:]
	}
	next := func() uint64 {
		n, length := binary.Uvarint(packed)
		packed = packed[length:]
		return n
	}
	counts := make([]Bucket, 0, len(packed)/2)
	for key := 0; len(packed) > 0; {
		key += int(next())
		counts = append(counts, Bucket{key, next()})
	}
	s := FromKeys(counts, scale)
	s.Sum = floats[0]
	s.Min = floats[1]
	s.Max = floats[2]
	return s
}
