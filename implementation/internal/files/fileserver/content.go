package fileserver

import (
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/digest"
	"github.com/saltsim/saltsim/implementation/internal/host/filestamp"
)

type cachedHash struct {
	stamp filestamp.Stamp
	sum   string
}

// Hash returns a file's hash in hexadecimal.
func (s *Server) Hash(file File) (string, error) {
	stamp, err := filestamp.Of(file.Path)
	if err != nil {
		return "", err
	}
	s.mu.Lock()
	known := s.hashes[file.Path]
	s.mu.Unlock()
	if known.stamp == stamp {
		return known.sum, nil
	}
	settled := stamp.Settled(time.Now())
	sum, err := hashFile(file.Path, s.options.HashType)
	if err == nil && settled {
		s.mu.Lock()
		if len(s.hashes) >= maxCached {
			clear(s.hashes)
		}
		s.hashes[file.Path] = cachedHash{stamp, sum}
		s.mu.Unlock()
	}
	return sum, err
}

func hashFile(path, hashType string) (string, error) {
	sum, err := digest.New(hashType)
	if err != nil {
		return "", err
	}
	content, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer content.Close()
	_, err = io.Copy(sum, content)
	return hex.EncodeToString(sum.Sum(nil)), err
}

// chunk reads from an offset; past the end it returns nothing.
func (s *Server) chunk(file File, offset int64) ([]byte, error) {
	if offset < 0 {
		return nil, errors.New("the offset into the file is negative")
	}
	data := make([]byte, min(max(file.Info.Size()-offset, 0), int64(s.options.ChunkSize)))
	if len(data) == 0 {
		return data, nil
	}
	content, err := os.Open(file.Path)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	n, err := content.ReadAt(data, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}

func compress(data []byte, level int) ([]byte, error) {
	var packed bytes.Buffer
	writer, err := gzip.NewWriterLevel(&packed, min(max(level, gzip.BestSpeed), gzip.BestCompression))
	if err != nil {
		return nil, err
	}
	_, err = writer.Write(data)
	err = errors.Join(err, writer.Close())
	return packed.Bytes(), err
}
