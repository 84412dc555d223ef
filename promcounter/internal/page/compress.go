package page

import (
	"io"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// Lower levels make a page more than a tenth larger than promhttp's. The next takes half as long again.
const gzipLevel = 6

// A gzip compressor takes most of a megabyte, and a sync.Pool would lose it between two scrapes. So the
// process keeps one, and pools only those of scrapes that overlap.
var (
	keptCompressor   atomic.Pointer[gzip.Writer]
	spareCompressors = sync.Pool{New: func() any {
		w, _ := gzip.NewWriterLevel(nil, gzipLevel) // the level is valid
		return w
	}}
)

// Compressors has a constructor for each Content-Encoding. Close ends a compressor's stream, and it
// may not be used again.
var Compressors = map[string]func(io.Writer) io.WriteCloser{"gzip": newGzip, "zstd": newZstd}

// newZstd has promhttp's level. Few scrapers ask for zstd, so its memory is not kept.
func newZstd(w io.Writer) io.WriteCloser {
	c, _ := zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.SpeedFastest)) // the level is valid
	return c
}

type reusedGzip struct{ *gzip.Writer }

func newGzip(w io.Writer) io.WriteCloser {
	c := keptCompressor.Swap(nil)
	if c == nil {
		c = spareCompressors.Get().(*gzip.Writer)
	}
	c.Reset(w)
	return reusedGzip{c}
}

func (c reusedGzip) Close() error {
	err := c.Writer.Close()
	c.Reset(nil)
	kept := keptCompressor.CompareAndSwap(nil, c.Writer)
	if !kept {
		spareCompressors.Put(c.Writer)
	}
	return err
}
