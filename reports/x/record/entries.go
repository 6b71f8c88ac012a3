package record

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/goccy/go-json"
)

// Entries is a record's entries, or a stretch of them. All but the latest stay in the record's file and are decoded
// when they are asked for, so a long run takes no more memory than a short one.
//
// An entry's position counts from the start of the whole record. A copy does not see what is added later.
// The zero value is an empty record in memory.
type Entries struct {
	stored   *storage
	pages    []page
	latest   []Entry // those after the pages
	from, to int
}

type storage struct {
	file    io.ReaderAt
	failure atomic.Pointer[error]
}

// page is a run of lines in the file: those of the entries before position end, since the page before.
type page struct {
	offset, size int64
	end          int
	kinds        Kinds
}

// InMemory returns the entries of a record that has no file.
func InMemory(entries ...Entry) Entries { return Entries{latest: entries, to: len(entries)} }

// Add appends to a whole record, in memory only.
func (e *Entries) Add(entries ...Entry) {
	e.latest, e.to = append(e.latest, entries...), e.to+len(entries)
}

// End is the position after the last entry.
func (e Entries) End() int { return e.to }

// From leaves out the entries before a position.
func (e Entries) From(position int) Entries {
	e.from = max(e.from, position)
	return e
}

// Before leaves out the entries from a position on.
func (e Entries) Before(position int) Entries {
	e.to = min(e.to, position)
	return e
}

// Last is the final entry, or an empty one.
func (e Entries) Last() Entry {
	for _, entry := range e.From(e.to - 1).Of(Everything) {
		return entry
	}
	return Entry{}
}

// Err is the first failure to read the file. Whatever was concluded from the entries since then lacks some.
func (e Entries) Err() error {
	if e.stored == nil || e.stored.failure.Load() == nil {
		return nil
	}
	return *e.stored.failure.Load()
}

// Of goes through the entries of some kinds, with their positions. The caller must not change them.
func (e Entries) Of(kinds Kinds) iter.Seq2[int, Entry] { return e.walk(kinds, false) }

// Backward is Of from the last to the first.
func (e Entries) Backward(kinds Kinds) iter.Seq2[int, Entry] { return e.walk(kinds, true) }

func (e Entries) walk(kinds Kinds, backward bool) iter.Seq2[int, Entry] {
	return func(yield func(int, Entry) bool) {
		var buffer []byte
		// The latest entries count as one more page.
		for number := range between(e.pageOf(e.from), e.pageOf(e.to-1)+1, backward) {
			first, count, at := e.open(number, kinds, &buffer)
			for position := range between(max(first, e.from), min(first+count, e.to), backward) {
				if entry, ok := at(position - first); ok && entry.kind()&kinds != 0 && !yield(position, entry) {
					return
				}
			}
		}
	}
}

func between(from, to int, backward bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := from; i < to; i++ {
			next := i
			if backward {
				next = from + to - 1 - i
			}
			if !yield(next) {
				return
			}
		}
	}
}

func (e Entries) pageOf(position int) int {
	return sort.Search(len(e.pages), func(i int) bool { return e.pages[i].end > position })
}

// open gives a page's first position, how many entries are worth a look, and a way to get each by its index.
func (e Entries) open(number int, kinds Kinds, buffer *[]byte) (first, count int, at func(int) (Entry, bool)) {
	if number > 0 {
		first = e.pages[number-1].end
	}
	if number == len(e.pages) {
		return first, len(e.latest), func(i int) (Entry, bool) { return e.latest[i], true }
	}
	p := e.pages[number]
	if p.kinds&kinds == 0 {
		return first, 0, nil
	}
	*buffer = slices.Grow((*buffer)[:0], int(p.size))[:p.size]
	if n, err := e.stored.file.ReadAt(*buffer, p.offset); n < len(*buffer) {
		e.stored.fail(err)
		return first, 0, nil
	}
	lines := slices.DeleteFunc(slices.Collect(bytes.Lines(*buffer)), isBlank)
	if len(lines) != p.end-first {
		e.stored.fail(errChanged)
		return first, 0, nil
	}
	return first, len(lines), func(i int) (Entry, bool) {
		if mayBe(lines[i])&kinds == 0 {
			return Entry{}, false
		}
		var entry Entry
		// Checks go through a million events several times, and this decoder takes a quarter of the standard one's time.
		err := json.Unmarshal(lines[i], &entry)
		if err != nil {
			e.stored.fail(err)
		}
		return entry, err == nil
	}
}

var errChanged = errors.New("its file has changed")

func isBlank(line []byte) bool { return len(bytes.TrimSpace(line)) == 0 }

func (s *storage) fail(cause error) {
	s.failure.CompareAndSwap(nil, new(fmt.Errorf("cannot read the record back: %w", cause)))
}

// pageBytes is how much of a record's text is kept decoded.
const pageBytes = 256 << 10

// pager follows a file as it is written or read, and forgets the entries of each page that is full.
type pager struct {
	entries Entries
	filling page
}

func newPager(file io.ReaderAt, headerBytes int) *pager {
	return &pager{entries: Entries{stored: &storage{file: file}}, filling: page{offset: int64(headerBytes)}}
}

// add takes an entry that accounts for the file's next size bytes.
func (p *pager) add(entry Entry, size int) {
	p.entries.Add(entry)
	p.filling.size, p.filling.end, p.filling.kinds = p.filling.size+int64(size), p.entries.to, p.filling.kinds|entry.kind()
	if p.filling.size >= pageBytes {
		p.entries.pages, p.entries.latest = append(p.entries.pages, p.filling), nil
		p.filling = page{offset: p.filling.offset + p.filling.size}
	}
}
