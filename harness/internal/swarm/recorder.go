package swarm

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/shards"
)

// saveInterval is how much of its record a shard loses if it is killed.
const saveInterval = 10 * time.Second

// StandardOutput takes the place of a folder, and has the record printed once, at the end.
const StandardOutput = "-"

// Recorder keeps a shard's record in a folder that other shards may share. With no folder it does nothing.
type Recorder struct {
	Meter  *Meter
	Folder string
}

// Begin writes the first record, so that a folder that cannot be written shows before any minion starts.
func (r Recorder) Begin() error {
	if r.Folder == "" || r.Folder == StandardOutput {
		return nil
	}
	if err := os.MkdirAll(r.Folder, 0o755); err != nil {
		return err
	}
	return r.save(r.Meter.Record())
}

// Keep rewrites the record now and then, until ctx ends.
func (r Recorder) Keep(ctx context.Context, failed func(error)) {
	for r.Folder != "" && r.Folder != StandardOutput {
		select {
		case <-ctx.Done():
			return
		case <-time.After(saveInterval):
			if err := r.save(r.Meter.Record()); err != nil {
				failed(err)
			}
		}
	}
}

// End writes the last record, once Keep has returned.
func (r Recorder) End() error {
	shard := r.Meter.Record()
	shard.Ended = true
	switch r.Folder {
	case "":
		return nil
	case StandardOutput:
		return shards.Write(os.Stdout, shard)
	}
	return r.save(shard)
}

func (r Recorder) save(shard record.Shard) error {
	var line bytes.Buffer
	if err := shards.Write(&line, shard); err != nil {
		return err
	}
	path := filepath.Join(r.Folder, shards.FileName(shard))
	if err := os.WriteFile(path+".new", line.Bytes(), 0o644); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
