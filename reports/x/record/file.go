package record

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
)

// File is where a record is written, and read back from.
type File interface {
	io.Writer
	io.ReaderAt
}

// Writer appends to a record's file, entry by entry, so that a crash loses none.
type Writer struct {
	out   io.Writer
	pager *pager
	err   error
}

// NewWriter writes the header, in this release's format, to an empty file.
func NewWriter(file File, header Header) (*Writer, error) {
	header.Format = Format
	size, err := writeLine(file, header)
	return &Writer{out: file, pager: newPager(file, size)}, err
}

func writeLine(out io.Writer, v any) (int, error) {
	line, err := json.Marshal(v)
	if err != nil {
		return 0, err
	}
	return out.Write(append(line, '\n'))
}

// Write appends one entry. From the first failure on, which Err gives, entries are kept in memory instead.
func (w *Writer) Write(entry Entry) {
	var size int
	if w.err == nil {
		size, w.err = writeLine(w.out, entry)
	}
	if w.err == nil {
		w.pager.add(entry, size)
	} else {
		w.pager.entries.Add(entry)
	}
}

// Err is why the file is incomplete, or nil.
func (w *Writer) Err() error { return w.err }

// Entries are those written so far. They can be read for as long as the file can.
func (w *Writer) Entries() Entries { return w.pager.entries }

// Save writes a whole record, in this release's format.
func (r *Record) Save(out io.Writer) error {
	header, buffered := r.Header, bufio.NewWriter(out)
	header.Format = Format
	if _, err := writeLine(buffered, header); err != nil {
		return err
	}
	for _, entry := range r.Entries.Of(Everything) {
		if _, err := writeLine(buffered, entry); err != nil {
			return err
		}
	}
	return errors.Join(r.Entries.Err(), buffered.Flush())
}

// Read is Open for a stream, whose text it keeps in memory.
func Read(in io.Reader) (*Record, error) {
	text, err := io.ReadAll(in)
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fmt.Errorf("not a run record: %w", err)
	}
	return Open(bytes.NewReader(text))
}

// Open checks a whole record, whose entries can then be read for as long as the file can.
// A last line that a crash cut short is dropped.
func Open(file io.ReaderAt) (*Record, error) {
	in, r := bufio.NewReaderSize(io.NewSectionReader(file, 0, math.MaxInt64), 64<<10), &Record{}
	line, err := in.ReadBytes('\n')
	if err == nil || errors.Is(err, io.EOF) {
		err = json.Unmarshal(line, &r.Header)
	}
	if err != nil {
		return nil, fmt.Errorf("not a run record: %w", err)
	}
	if r.Header.Format != Format {
		return nil, fmt.Errorf("the record has format %d, and this release reads format %d", r.Header.Format, Format)
	}
	pages := newPager(file, len(line))
	for number, size := 2, 0; err == nil; number++ {
		if line, err = in.ReadBytes('\n'); err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if size += len(line); isBlank(line) {
			continue
		}
		var entry Entry
		switch malformed := json.Unmarshal(line, &entry); {
		case malformed == nil && mayBe(line)&entry.kind() != 0:
			pages.add(entry, size)
			size = 0
		case malformed == nil:
			return nil, fmt.Errorf("line %d of the record: it is not of one kind", number)
		case err == nil:
			return nil, fmt.Errorf("line %d of the record: %w", number, malformed)
		}
	}
	r.Entries = pages.entries
	return r, nil
}
