// Package shards reads the records that the shards of a swarm write, and merges them into one result.
//
// Like everything under x, it may change in any release.
package shards

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/saltsim/saltsim/reports/x/record"
)

// maxLine is far more than a record takes.
const maxLine = 16 << 20

// A record may follow what a log viewer puts before each line.
var (
	marker    = regexp.MustCompile(`\{\s*"saltsim_shard"\s*:`)
	fileNames = regexp.MustCompile(`^shard-.*\.json$|\.log$`)
)

// FileName is the name under which a shard keeps its record. It differs for each start.
func FileName(s record.Shard) string {
	return fmt.Sprintf("shard-%d-of-%d-%s.json", s.Index, s.Swarm.Shards, s.Started.UTC().Format("20060102T150405.000Z"))
}

// Read returns the records in a file, which may be a log with other lines too, or in a folder's shard-*.json and
// *.log. If there are none, both results are nil.
func Read(path string) ([]record.Shard, error) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return readFile(path)
	}
	var all []record.Shard
	for _, entry := range entries {
		if entry.IsDir() || !fileNames.MatchString(entry.Name()) {
			continue
		}
		found, err := readFile(filepath.Join(path, entry.Name()))
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

func readFile(path string) ([]record.Shard, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var found []record.Shard
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, maxLine)
	for number := 1; lines.Scan(); number++ {
		at := marker.FindIndex(lines.Bytes())
		if at == nil {
			continue
		}
		shard, err := decode(lines.Bytes()[at[0]:])
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, number, err)
		}
		found = append(found, shard)
	}
	if err := lines.Err(); err != nil && (found != nil || !errors.Is(err, bufio.ErrTooLong)) {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return found, nil
}

func decode(line []byte) (s record.Shard, err error) {
	err = json.Unmarshal(line, &s)
	switch {
	case s.Format != 0 && s.Format != record.ShardFormat:
		return s, fmt.Errorf("the shard's record has format %d, and this release reads format %d", s.Format, record.ShardFormat)
	case err != nil:
		return s, fmt.Errorf("the shard's record is damaged: %w", err)
	case s.Format == 0 || s.Index < 1 || s.Index > s.Swarm.Shards || s.Swarm.Shards > min(s.Swarm.Minions, maxShards):
		return s, fmt.Errorf("the shard's record is damaged: it is of shard %d of %d, in a fleet of %d", s.Index, s.Swarm.Shards, s.Swarm.Minions)
	}
	return s, nil
}

const maxShards = 1_000_000

// Write writes a record as one line.
func Write(out io.Writer, s record.Shard) error {
	s.Format = record.ShardFormat
	return json.NewEncoder(out).Encode(s)
}
