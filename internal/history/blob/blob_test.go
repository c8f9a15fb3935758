package blob

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, dir string) *Store {
	s := New(dir, 300<<10)
	must(t, s.Reload())
	t.Cleanup(s.Close)
	return s
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size), byte(size >> 16)}).Read(data)
	return data
}

func TestContentOfAnySizeIsSeenByAnotherProcess(t *testing.T) {
	dir := t.TempDir()
	writer, reader := open(t, dir), open(t, dir)
	for _, size := range []int{0, 1, ChunkSize - 1, ChunkSize, ChunkSize + 1, 3 * ChunkSize} {
		data := noise(size)
		whole, err := writer.PutBytes(data)
		must(t, err)
		streamed, err := writer.PutReader(t.Context(), bytes.NewReader(data))
		must(t, err)
		start, err := writer.PutBytes(data[:size/2])
		must(t, err)
		appended, err := writer.PutAppended(start, data[size/2:])
		must(t, err)
		got, err := reader.Bytes(whole)
		if err != nil || !bytes.Equal(got, data) || streamed != whole || appended != whole {
			t.Errorf("%d bytes: %v; named %v, %v and %v", size, err, whole, streamed, appended)
		}
	}
}

func TestASweepKeepsOnlyWhatIsNeeded(t *testing.T) {
	s := open(t, t.TempDir())
	verdicts := map[Sum]Verdict{}
	for i := range 12 {
		sum, err := s.Put(noise(100_000 + i))
		must(t, err)
		verdicts[sum] = Verdict(i % 3)
	}
	for _, thorough := range []bool{false, true} {
		must(t, s.Sweep(func(sum Sum) Verdict { return verdicts[sum] }, thorough))
		for sum, verdict := range verdicts {
			_, err := s.Get(sum)
			stays := verdict == Keep || (verdict == Unknown && !thorough)
			if errors.Is(err, ErrGone) == stays {
				t.Errorf("thorough %v, verdict %d: %v", thorough, verdict, err)
			}
		}
	}
}

// A damaged pack may lose content, but never gives other bytes for it.
func FuzzPack(f *testing.F) {
	text := []byte("some content")
	record := encodeRecord(nil, SumOf(text), text)
	f.Add(record, []byte{})
	f.Add(record[:len(record)-1], record[:headerSize])
	f.Fuzz(func(t *testing.T, pack, table []byte) {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, "a"+packSuffix), pack, 0o600))
		must(t, os.WriteFile(filepath.Join(dir, "a"+tableSuffix), table, 0o600))
		s := open(t, dir)
		for sum := range s.blobs {
			if data, err := s.Get(sum); err == nil && SumOf(data) != sum {
				t.Fatalf("got %q", data)
			}
		}
	})
}
