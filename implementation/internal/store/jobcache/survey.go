package jobcache

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/value"
)

// Surveyed is a return with what is known about its job.
type Surveyed struct {
	Return
	// Function is empty for a compound command.
	Function string
	// Published is zero if the job was a minion's own, or its id is not a time.
	Published time.Time
	// Stored is zero unless the return has a file of its own, as under Salt.
	Stored time.Time
}

// Survey visits every return below a jobs folder, one at a time and whatever the hash_type, until visit returns an
// error. It reports how many jobs and returns it could not read.
func Survey(root string, visit func(Surveyed) error) (unreadable int, err error) {
	listErr := (&Cache{root: root}).eachJob(func(dir string) {
		if err == nil {
			var failed int
			failed, err = surveyJob(dir, visit)
			unreadable += failed
		}
	})
	if err == nil {
		err = listErr
	}
	return unreadable, err
}

func surveyJob(dir string, visit func(Surveyed) error) (unreadable int, err error) {
	load, readErr := readLoad(dir)
	if readErr != nil {
		if unlessMissing(readErr) != nil {
			unreadable++
		}
		return unreadable, nil
	}
	var job Surveyed
	job.Function, _ = load.At("fun").(string)
	if jid, _ := os.ReadFile(filepath.Join(dir, jidFile)); !load.Has("return") {
		job.Published, _ = StartTime(strings.TrimSpace(string(jid)))
	}
	var seen []string
	entries, _ := os.ReadDir(dir) // The load was read from it a moment ago.
	journals := journalsIn(dir, entries)
	for _, entry := range entries {
		info, statErr := os.Stat(filepath.Join(dir, entry.Name(), "return.p"))
		if statErr != nil {
			continue
		}
		one := job
		if one.Return, readErr = readSaltReturn(filepath.Join(dir, entry.Name())); readErr != nil {
			unreadable++
			continue
		}
		// An export is written long after the return arrived.
		if len(journals) == 0 {
			one.Stored = info.ModTime()
		}
		if seen, err = append(seen, entry.Name()), visit(one); err != nil {
			return unreadable, err
		}
	}
	for _, path := range journals {
		readErr = readJournal(path, func(payload []byte) {
			answer, ok := journalReturn(payload)
			if _, exported := slices.BinarySearch(seen, answer.Minion); ok && !exported && err == nil {
				job.Return = answer
				err = visit(job)
			}
		})
		if unlessMissing(readErr) != nil {
			unreadable++
		}
	}
	return unreadable, err
}

func journalReturn(payload []byte) (Return, bool) {
	record, _ := value.Unpack(payload)
	fields, _ := record.([]any)
	if len(fields) < 5 {
		return Return{}, false
	}
	minion, _ := fields[0].(string)
	out, _ := fields[4].(string)
	return Return{Minion: minion, Value: fields[1], Retcode: fields[2], Success: fields[3], Out: out}, true
}
