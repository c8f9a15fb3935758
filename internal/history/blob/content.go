package blob

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/deskrig/deskrig/internal/base/parallel"
)

// ChunkSize bounds a blob. Longer content is cut into chunks, and named by the
// blob that lists their sums, so a change to a large file stores only a part of it.
const ChunkSize = 256 << 10

// MaxContent is as much as one list of chunks can name.
const MaxContent = int64(ChunkSize/len(Sum{})) * ChunkSize

// Content names bytes of any length.
type Content struct {
	Sum  Sum
	Size int64
}

// PutBytes stores content that is in memory. Its chunks are stored side by side.
func (s *Store) PutBytes(data []byte) (Content, error) {
	if len(data) <= ChunkSize {
		sum, err := s.putAs(s.recent.sumOf(data), data)
		return Content{sum, int64(len(data))}, err
	}
	chunks := slices.Collect(slices.Chunk(data, ChunkSize))
	sums := make([]Sum, len(chunks))
	err := parallel.ForOn(parallel.Workers(), len(chunks), func(i int) (err error) {
		sums[i], err = s.putAs(s.recent.sumOf(chunks[i]), chunks[i])
		return err
	})
	if err != nil {
		return Content{}, err
	}
	return s.putList(sums, int64(len(data)))
}

var chunkBuffers = sync.Pool{New: func() any { return new([ChunkSize]byte) }}

// PutReader stores content of up to MaxContent, with a chunk in memory at a time.
func (s *Store) PutReader(ctx context.Context, from io.Reader) (Content, error) {
	chunk := chunkBuffers.Get().(*[ChunkSize]byte)
	defer chunkBuffers.Put(chunk)
	var sums []Sum
	var size int64
	for ctx.Err() == nil {
		n, err := io.ReadFull(from, chunk[:])
		ended := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !ended {
			return Content{}, err
		}
		if n > 0 || size == 0 {
			sum, err := s.Put(chunk[:n])
			if err != nil {
				return Content{}, err
			}
			sums = append(sums, sum)
			size += int64(n)
		}
		if ended {
			return s.putList(sums, size)
		}
	}
	return Content{}, ctx.Err()
}

func (s *Store) putList(sums []Sum, size int64) (Content, error) {
	if len(sums) == 1 {
		return Content{sums[0], size}, nil
	}
	var list []byte
	for _, sum := range sums {
		list = append(list, sum[:]...)
	}
	sum, err := s.Put(list)
	return Content{sum, size}, err
}

// PutAppended stores content with more after it, and reads only its last chunk.
func (s *Store) PutAppended(c Content, more []byte) (Content, error) {
	sums, err := s.Chunks(c)
	if err != nil {
		return Content{}, err
	}
	last, err := s.Get(sums[len(sums)-1])
	if err != nil || len(more) == 0 {
		return c, err
	}
	sums = sums[:len(sums)-1]
	for chunk := range slices.Chunk(append(last, more...), ChunkSize) {
		sum, err := s.Put(chunk)
		if err != nil {
			return Content{}, err
		}
		sums = append(sums, sum)
	}
	return s.putList(sums, c.Size+int64(len(more)))
}

// Chunks returns the blobs that hold content, in order.
func (s *Store) Chunks(c Content) ([]Sum, error) {
	if c.Size <= ChunkSize {
		return []Sum{c.Sum}, nil
	}
	list, err := s.Get(c.Sum)
	var sums []Sum
	for ; len(list) >= len(Sum{}); list = list[len(Sum{}):] {
		sums = append(sums, Sum(list))
	}
	return sums, err
}

// Holds reports whether all of the content is there.
func (s *Store) Holds(c Content) bool {
	if !s.Has(c.Sum) {
		return false
	}
	chunks, err := s.Chunks(c)
	return err == nil && !slices.ContainsFunc(chunks, func(sum Sum) bool { return !s.Has(sum) })
}

// Open returns content of any length, for one goroutine to read.
func (s *Store) Open(c Content) (io.ReaderAt, error) {
	sums, err := s.Chunks(c)
	return &chunkReader{store: s, sums: sums, loaded: -1}, err
}

// chunkReader holds the chunk that was read last.
type chunkReader struct {
	store  *Store
	sums   []Sum
	loaded int
	chunk  []byte
}

func (r *chunkReader) ReadAt(into []byte, offset int64) (n int, err error) {
	for n < len(into) {
		number, start := int(offset/ChunkSize), int(offset%ChunkSize)
		if number != r.loaded && number < len(r.sums) {
			chunk, err := r.store.Get(r.sums[number])
			if err != nil {
				return n, err
			}
			r.chunk = chunk
			r.loaded = number
		}
		if number != r.loaded || start >= len(r.chunk) {
			return n, io.EOF
		}
		copied := copy(into[n:], r.chunk[start:])
		n += copied
		offset += int64(copied)
	}
	return n, nil
}

// Bytes returns content whole.
func (s *Store) Bytes(c Content) ([]byte, error) {
	if c.Size <= ChunkSize {
		return s.Get(c.Sum)
	}
	chunks, err := s.Open(c)
	if err != nil {
		return nil, err
	}
	whole := make([]byte, c.Size)
	_, err = chunks.ReadAt(whole, 0)
	return whole, err
}
