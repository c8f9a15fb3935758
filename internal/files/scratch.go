package files

import "sync"

// scratch has the memory of earlier edits. Fresh pages for a file's old and new content,
// and collecting them, would be a third of an edit in 1 MB.
var scratch sync.Pool

// borrow returns an empty slice with room for size bytes.
func borrow(size int) []byte {
	if size < smallFile {
		return make([]byte, 0, size)
	}
	if kept, ok := scratch.Get().(*[]byte); ok && cap(*kept) >= size {
		return (*kept)[:0]
	}
	return make([]byte, 0, size+size/16) // the file's next edit may find it longer
}

// giveBack takes memory to which nothing refers any more.
func giveBack(data []byte) {
	if cap(data) >= smallFile && cap(data) <= largeEdit {
		scratch.Put(&data)
	}
}
