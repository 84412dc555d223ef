package buckets

// A Grain lowers the resolution of a sketch without changing its scale. It sends each key to
// one that stands for a wider bucket. The zero Grain changes nothing.
type Grain struct {
	Steps int32 // how much lower the scale of the wider buckets is

	// The buckets up to this index, of both signs, count as zero. It is biased, so that 0 means none.
	zeroUpTo int32
}

// WithZeroUpTo returns g with a wider zero bucket. index is at g's lower scale.
func (g Grain) WithZeroUpTo(index int) Grain {
	g.zeroUpTo = int32(index<<g.Steps + indexBias)
	return g
}

// Apply returns the key that stands for the given one: that of the zeros, or else the last of
// its wider bucket. Applying a Grain and then a coarser one is the same as applying the second.
func (g Grain) Apply(key int) int {
	if key == ZeroKey || key == NonFiniteKey {
		return key
	}
	negative := key < ZeroKey
	index := key - Key(0, negative)
	if index+indexBias <= int(g.zeroUpTo) {
		return ZeroKey
	}
	return Key(CoarserIndex(index, int(g.Steps))<<g.Steps, negative)
}

// Lower renumbers the buckets of s, whose keys g has been applied to, for g's lower scale. It
// changes the slices of s in place.
func (g Grain) Lower(s *Sketch) {
	for _, list := range [...][]Bucket{s.Positive, s.Negative} {
		for i := range list {
			list[i].Index >>= g.Steps
		}
	}
	s.Scale -= int(g.Steps)
}
