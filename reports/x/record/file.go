package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// Writer appends to a record's file.
type Writer struct{ encoder *json.Encoder }

// NewWriter writes the header, in this release's format.
func NewWriter(out io.Writer, header Header) (*Writer, error) {
	header.Format = Format
	w := &Writer{json.NewEncoder(out)}
	return w, w.encoder.Encode(header)
}

// Write appends one entry.
func (w *Writer) Write(entry Entry) error { return w.encoder.Encode(entry) }

// Read reads a record. A last line that a crash cut short is dropped.
func Read(in io.Reader) (*Record, error) {
	decoder := json.NewDecoder(in)
	r := &Record{}
	if err := decoder.Decode(&r.Header); err != nil {
		return nil, fmt.Errorf("not a run record: %w", err)
	}
	if r.Header.Format != Format {
		return nil, fmt.Errorf("the record has format %d, and this release reads format %d", r.Header.Format, Format)
	}
	for {
		var entry Entry
		switch err := decoder.Decode(&entry); {
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return r, nil
		case err != nil:
			return nil, fmt.Errorf("line %d of the record: %w", len(r.Entries)+2, err)
		}
		r.Entries = append(r.Entries, entry)
	}
}
