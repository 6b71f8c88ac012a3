// Package spool is a queue of records in a folder. What has been appended outlives the process until it is committed.
//
// The records lie in numbered files, each of which starts with fileHeader, whose last byte is the format's version.
// A record is its length and its CRC-32, as big-endian 32-bit words, and then its bytes. A file is never written again
// after a failure or a restart, so only its last record can be unfinished.
package spool

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
)

const (
	fileHeader       = "saltspl\x01"
	recordHeaderSize = 8
	// fileBytes is the size at which the next file begins, so that delivered records free their space.
	fileBytes = 4 << 20
	// cursorName holds the Position of the first record that has not been committed.
	cursorName = "cursor"
	fileSuffix = ".queue"
	dropSuffix = ".drop"
)

// ErrFull is the error of an Append past the queue's limit.
var ErrFull = errors.New("the queue is full")

// Position is a place in a queue.
type Position struct{ file, offset int64 }

func (p Position) before(other Position) bool {
	return cmp.Or(cmp.Compare(p.file, other.file), cmp.Compare(p.offset, other.offset)) < 0
}

// Record is what was appended, and the position after it.
type Record struct {
	Data []byte
	End  Position
}

// Queue has any number of writers and one reader, all in one process. Other processes use Drop.
type Queue struct {
	dir   string
	limit int64
	// Appended is signalled by each Append.
	Appended chan struct{}

	mu sync.Mutex
	// files are in order, each with the bytes that may be read of it. While writer is set it is the last of them.
	files  []Position
	writer *os.File
	last   int64
	cursor Position
	// cursorFile stays open, so that committing needs no free space.
	cursorFile *os.File
}

// Open returns the queue in a folder, which holds about limit bytes at most.
func Open(dir string, limit int64) (q *Queue, err error) {
	q = &Queue{dir: dir, limit: limit, Appended: make(chan struct{}, 1)}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	if q.cursorFile, err = os.OpenFile(filepath.Join(dir, cursorName), os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return nil, err
	}
	var stored [16]byte
	if _, err := q.cursorFile.ReadAt(stored[:], 0); err == nil {
		q.cursor = Position{int64(binary.BigEndian.Uint64(stored[:])), int64(binary.BigEndian.Uint64(stored[8:]))}
	}
	q.last = q.cursor.file
	for _, entry := range entries {
		digits, isQueue := strings.CutSuffix(entry.Name(), fileSuffix)
		number, malformed := strconv.ParseInt(digits, 16, 64)
		if info, err := entry.Info(); isQueue && malformed == nil && err == nil {
			q.files, q.last = append(q.files, Position{number, info.Size()}), max(q.last, number)
		}
	}
	return q, nil
}

func (q *Queue) path(file int64) string {
	return filepath.Join(q.dir, fmt.Sprintf("%016x%s", file, fileSuffix))
}

// Close releases the files. Nothing can be appended afterwards.
func (q *Queue) Close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.endFile()
	q.cursorFile.Close()
	q.limit = -1
}

func (q *Queue) endFile() {
	if q.writer != nil {
		q.writer.Close()
		q.writer = nil
	}
}

// Backlog is the number of bytes that have not been committed.
func (q *Queue) Backlog() int64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.backlog()
}

func (q *Queue) backlog() (total int64) {
	for _, end := range q.files {
		if end.file == q.cursor.file {
			total += max(end.offset-q.cursor.offset, 0)
		} else if end.file > q.cursor.file {
			total += end.offset
		}
	}
	return total
}

func appendRecord(dst, data []byte) []byte {
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(data)))
	return append(binary.BigEndian.AppendUint32(dst, crc32.ChecksumIEEE(data)), data...)
}

// Append returns once the kernel has the record.
func (q *Queue) Append(data []byte) (Position, error) { return q.append(data, false) }

// Requeue is Append for a record that is about to be committed, and so needs no room.
func (q *Queue) Requeue(data []byte) error {
	_, err := q.append(data, true)
	return err
}

func (q *Queue) append(data []byte, pastLimit bool) (Position, error) {
	record := appendRecord(make([]byte, 0, recordHeaderSize+len(data)), data)
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.limit < 0 {
		return Position{}, os.ErrClosed
	} else if !pastLimit && q.backlog() >= q.limit {
		return Position{}, fmt.Errorf("%w: %s holds %d KiB", ErrFull, q.dir, q.backlog()>>10)
	}
	if q.writer == nil {
		if err := q.beginFile(); err != nil {
			return Position{}, err
		}
	}
	if _, err := q.writer.Write(record); err != nil {
		q.endFile()
		return Position{}, err
	}
	end := &q.files[len(q.files)-1]
	if end.offset += int64(len(record)); end.offset >= fileBytes {
		q.endFile()
	}
	select {
	case q.Appended <- struct{}{}:
	default:
	}
	return *end, nil
}

func (q *Queue) beginFile() error {
	q.last++
	file, err := os.OpenFile(q.path(q.last), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if _, err := file.WriteString(fileHeader); err != nil {
		return errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	q.writer, q.files = file, append(q.files, Position{q.last, int64(len(fileHeader))})
	return nil
}

// Peek returns the first records, up to a count, from one file. It returns none if the queue is empty.
func (q *Queue) Peek(most int) ([]Record, error) {
	for {
		q.mu.Lock()
		if len(q.files) == 0 {
			q.mu.Unlock()
			return nil, nil
		}
		end, from, growing := q.files[0], q.cursor, q.writer != nil && len(q.files) == 1
		q.mu.Unlock()
		if from.file < end.file {
			from = Position{end.file, int64(len(fileHeader))}
		}
		if from.before(end) {
			records, err := readRecords(q.path(end.file), from, end.offset, most)
			if len(records) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
				return records, err
			}
			slog.Warn("Skipping the unfinished, damaged or missing end of a queue's file", "file", q.path(end.file), "bytes", end.offset-from.offset)
		} else if growing {
			return nil, nil
		}
		if err := q.removeFirst(end); err != nil {
			return nil, err
		}
	}
}

// removeFirst removes the first file, unless it has grown past end meanwhile.
func (q *Queue) removeFirst(end Position) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.files[0] != end {
		return nil
	}
	if err := os.Remove(q.path(end.file)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if q.files = q.files[1:]; len(q.files) == 0 {
		q.endFile()
	}
	return nil
}

func readRecords(path string, at Position, size int64, most int) (records []Record, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	start := make([]byte, len(fileHeader))
	if _, err := io.ReadFull(file, start); err != nil || string(start) != fileHeader {
		return nil, fmt.Errorf("%s is not a queue's file of format 1", path)
	}
	reader := bufio.NewReader(io.NewSectionReader(file, at.offset, size-at.offset))
	for len(records) < most && at.offset+recordHeaderSize <= size {
		var header [recordHeaderSize]byte
		if _, err := io.ReadFull(reader, header[:]); err != nil {
			return records, err
		}
		length := int64(binary.BigEndian.Uint32(header[:]))
		if at.offset += recordHeaderSize + length; length == 0 || at.offset > size {
			break
		}
		data := make([]byte, length)
		if _, err := io.ReadFull(reader, data); err != nil {
			return records, err
		}
		if crc32.ChecksumIEEE(data) == binary.BigEndian.Uint32(header[4:]) {
			records = append(records, Record{data, at})
		} else {
			slog.Warn("Skipping a damaged record of a queue", "file", path, "bytes", length)
		}
	}
	return records, nil
}

// Commit removes the records up to a position. After an error they are gone too, until the next start.
func (q *Queue) Commit(end Position) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.cursor = end
	_, err := q.cursorFile.WriteAt(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(end.file)), uint64(end.offset)), 0)
	return err
}

// Committed reports whether the records up to a position have been.
func (q *Queue) Committed(end Position) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return !q.cursor.before(end)
}

// Drop leaves a record for the queue in a folder, whether or not any process has that open.
func Drop(dir string, data []byte) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	name := fmt.Sprintf("%016x-%s%s", time.Now().UnixNano(), rand.Text(), dropSuffix)
	return atomicfile.Write(filepath.Join(dir, name), appendRecord([]byte(fileHeader), data), 0o644)
}

// Adopt appends the records that Drop has left.
func (q *Queue) Adopt() error {
	entries, err := os.ReadDir(q.dir)
	for _, entry := range entries {
		info, gone := entry.Info()
		if gone != nil || !strings.HasSuffix(entry.Name(), dropSuffix) {
			continue
		}
		path := filepath.Join(q.dir, entry.Name())
		records, failure := readRecords(path, Position{offset: int64(len(fileHeader))}, info.Size(), 1)
		if len(records) > 0 {
			_, failure = q.Append(records[0].Data)
		}
		if failure == nil {
			failure = os.Remove(path)
		}
		err = errors.Join(err, failure)
	}
	return err
}
