package jobcache

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"log/slog"
	"os"
)

// A returns file is fileHeader, whose last byte is the format's version, and
// then records. A record is three big-endian 32-bit words and a payload: the
// payload's length, its CRC-32, and the CRC-32 of those two words.
const (
	fileHeader       = "saltret\x01"
	recordHeaderSize = 12
)

func recordHeader(payload []byte) (header [recordHeaderSize]byte) {
	binary.BigEndian.PutUint32(header[0:], uint32(len(payload)))
	binary.BigEndian.PutUint32(header[4:], crc32.ChecksumIEEE(payload))
	binary.BigEndian.PutUint32(header[8:], crc32.ChecksumIEEE(header[:8]))
	return header
}

func readJournal(path string, visit func(payload []byte)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = scan(file, visit)
	return err
}

// repairJournal creates the file, or cuts off a record that a crash or a full
// disk left unfinished. Such a record was never acknowledged.
func repairJournal(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, fileMode)
	if err != nil {
		return err
	}
	end, err := scan(file, func([]byte) {})
	if err == nil && end == 0 {
		_, err = file.WriteAt([]byte(fileHeader), 0)
	} else if err == nil {
		err = file.Truncate(end)
	}
	return errors.Join(err, file.Close())
}

// scan visits each sound record and returns where the last complete one ends.
// Damage costs only the records that it touches.
func scan(file *os.File, visit func(payload []byte)) (end int64, err error) {
	info, err := file.Stat()
	if err != nil || info.Size() < int64(len(fileHeader)) {
		return 0, err
	}
	reader := bufio.NewReaderSize(file, int(min(info.Size(), 1<<16)))
	start := make([]byte, len(fileHeader))
	if _, err := io.ReadFull(reader, start); err != nil {
		return 0, err
	}
	if string(start) != fileHeader {
		return 0, fmt.Errorf("%s is not a returns file of format 1", file.Name())
	}
	end = int64(len(fileHeader))
	damaged := int64(0)
	for at := end; at+recordHeaderSize <= info.Size(); {
		header, err := reader.Peek(recordHeaderSize)
		if err != nil {
			return end, unlessCut(err)
		}
		if crc32.ChecksumIEEE(header[:8]) != binary.BigEndian.Uint32(header[8:]) {
			_, _ = reader.Discard(1)
			at, damaged = at+1, damaged+1
			continue
		}
		size, sum := recordHeaderSize+int64(binary.BigEndian.Uint32(header)), binary.BigEndian.Uint32(header[4:])
		if at+size > info.Size() {
			break
		}
		record := make([]byte, size)
		if _, err := io.ReadFull(reader, record); err != nil {
			return end, unlessCut(err)
		}
		if payload := record[recordHeaderSize:]; crc32.ChecksumIEEE(payload) == sum {
			visit(payload)
		} else {
			damaged += size
		}
		at += size
		end = at
	}
	if damaged > 0 {
		slog.Warn("Skipped damaged returns in the job cache", "file", file.Name(), "bytes", damaged)
	}
	return end, nil
}

// unlessCut forgives a file that its writer repaired while we were reading.
func unlessCut(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}
