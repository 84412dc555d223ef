package page

import (
	"io"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
)

// Lower levels make a page more than a tenth larger than promhttp's. The next takes half as long again.
const gzipLevel = 6

// A compressor takes most of a megabyte, and a sync.Pool would lose it between two scrapes. So the
// process keeps one, and pools only those of scrapes that overlap.
var (
	keptCompressor   atomic.Pointer[gzip.Writer]
	spareCompressors = sync.Pool{New: func() any {
		w, _ := gzip.NewWriterLevel(nil, gzipLevel) // the level is valid
		return w
	}}
)

// A Compressor writes gzip.
type Compressor struct{ *gzip.Writer }

// NewCompressor returns one that writes to w.
func NewCompressor(w io.Writer) Compressor {
	c := keptCompressor.Swap(nil)
	if c == nil {
		c = spareCompressors.Get().(*gzip.Writer)
	}
	c.Reset(w)
	return Compressor{c}
}

// Close ends the stream. The compressor may not be used again.
func (c Compressor) Close() {
	_ = c.Writer.Close() // as in promhttp, it is too late for an error
	c.Reset(nil)
	kept := keptCompressor.CompareAndSwap(nil, c.Writer)
	if !kept {
		spareCompressors.Put(c.Writer)
	}
}
