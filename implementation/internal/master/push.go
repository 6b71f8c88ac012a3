package master

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
)

// receiveFile takes one chunk of cp.push into the sender's own folder.
func (m *Master) receiveFile(_ context.Context, r *Request) (any, error) {
	path, data := filepath.Join(texts(r.Load, "path")...), wire.Bytes(r.Load.At("data"))
	offset, limit := number(r.Load, "loc"), float64(m.cfg.FileRecvMaxMiB<<20)
	var problem error
	switch {
	case !m.cfg.FileRecv:
		problem = errors.New("file_recv is off")
	case !filepath.IsLocal(path):
		problem = errors.New("the path leaves the minion's folder")
	case !(offset >= 0 && max(offset+float64(len(data)), number(r.Load, "size")) <= limit):
		problem = errors.New("it passes file_recv_max_size")
	default:
		problem = writeChunk(filepath.Join(m.cfg.CacheDir, "minions", r.minion.id, "files"), path, data, int64(offset))
	}
	if problem != nil {
		slog.Warn("Refused a pushed file", "minion", r.minion.id, "path", clip(path), "error", problem)
	}
	return problem == nil, nil
}

func writeChunk(dir, path string, data []byte, offset int64) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	flags := os.O_WRONLY | os.O_CREATE
	if offset == 0 {
		flags |= os.O_TRUNC
	}
	file, err := root.OpenFile(path, flags, 0o640)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(data, offset)
	return errors.Join(err, file.Close())
}
