package fuzz_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
)

const jid = "20260102030405000006"

type fataler interface{ Fatal(...any) }

func check(t fataler, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

// storeReturns has each minion return its own id, and gives the file that holds them and where each record ends.
func storeReturns(t fataler, dir string, minions ...string) (path string, ends []int) {
	cache := jobcache.Open(dir, "sha256")
	for _, id := range minions {
		check(t, cache.SaveReturn(jid, jobcache.Return{Minion: id, Value: id}, nil))
		paths, _ := filepath.Glob(filepath.Join(dir, "jobs", "*", "*", ".returns"))
		info, err := os.Stat(paths[0])
		check(t, err)
		path, ends = paths[0], append(ends, int(info.Size()))
	}
	return path, ends
}

func returned(t fataler, dir string) (minions []string) {
	answers, err := jobcache.Open(dir, "sha256").Returns(jid)
	check(t, err)
	for _, answer := range answers {
		minions = append(minions, answer.Minion)
	}
	return minions
}

// FuzzJobRecords replaces part of a job's returns with anything. The records before the damage must stay, and a
// restarted master's next return must be read back, after all that could be read before it. The same bytes as the
// job's request may fail to load, but must not hide the job's returns.
func FuzzJobRecords(f *testing.F) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	dir := f.TempDir()
	minions := []string{"a", "b", "c"}
	path, ends := storeReturns(f, dir, minions...)
	sound, err := os.ReadFile(path)
	check(f, err)
	f.Add([]byte{}, uint8(30), uint8(255))
	f.Add([]byte("\x81\xa3fun\xa1x"), uint8(25), uint8(1))
	f.Add(sound[ends[0]:ends[1]-2], uint8(40), uint8(0))
	f.Fuzz(func(t *testing.T, damage []byte, offset, length uint8) {
		const fileHeader = 8
		from := fileHeader + int(offset)%(len(sound)-fileHeader+1)
		check(t, os.WriteFile(path, slices.Concat(sound[:from], damage, sound[min(from+int(length), len(sound)):]), 0o600))
		check(t, os.WriteFile(filepath.Join(filepath.Dir(path), ".load.p"), damage, 0o600))
		var before []string
		inProportion(t, damage, func() { before = returned(t, dir) })
		for i, end := range ends {
			if end <= from && (len(before) <= i || before[i] != minions[i]) {
				t.Fatalf("damage from byte %d cost the record that ends at %d: %q", from, end, before)
			}
		}
		restarted := jobcache.Open(dir, "sha256")
		if load, err := restarted.Load(jid); err == nil && load == nil {
			t.Fatal("a damaged request was read as none")
		}
		check(t, restarted.SaveReturn(jid, jobcache.Return{Minion: "next"}, nil))
		if after := returned(t, dir); !slices.Equal(after, append(before, "next")) {
			t.Fatalf("%q and one more return were read as %q", before, after)
		}
	})
}
