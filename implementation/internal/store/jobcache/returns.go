package jobcache

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
	"github.com/saltsim/saltsim/implementation/value"
)

// Return is one minion's answer to a job.
type Return struct {
	Minion string
	Value  any
	// Retcode and Success are nil if the minion sent none, and maps or lists
	// for a compound command.
	Retcode any
	Success any
	// Out names the outputter, or is empty.
	Out string
}

// Map returns the answer as Salt stores it: return, then any retcode and success.
func (r Return) Map() *value.Map {
	stored := value.NewMap("return", r.Value)
	if r.Retcode != nil {
		stored.Set("retcode", r.Retcode)
	}
	if r.Success != nil {
		stored.Set("success", r.Success)
	}
	return stored
}

// SaveReturn stores an answer. When it returns nil the answer is with the
// kernel, so it outlives the process. If the job is unknown, as a minion's
// scheduled job is, request is stored as its load; request may be nil.
func (c *Cache) SaveReturn(jid string, answer Return, request *value.Map) error {
	if !keystore.ValidID(answer.Minion) {
		return fmt.Errorf("%w %q", keystore.ErrInvalidID, answer.Minion)
	}
	payload, err := value.Pack([]any{answer.Minion, answer.Value, answer.Retcode, answer.Success, answer.Out}, value.Modern)
	if err != nil {
		return err
	}
	j := c.acquire(jid)
	defer c.release(j)
	return j.append(payload, func() (string, error) {
		dir, err := c.create(jid)
		if err != nil || exists(filepath.Join(dir, noCacheFile)) {
			return "", err
		}
		if request != nil && !c.Has(jid) {
			err = c.SaveJob(jid, request, []string{answer.Minion})
		}
		return filepath.Join(dir, c.ownReturns), err
	})
}

// Returns gives a job's answers in order of arrival, the first from each minion.
// It includes those that Salt stored. An unknown job has none.
func (c *Cache) Returns(jid string) ([]Return, error) {
	dir, entries, err := c.entries(jid)
	if err != nil {
		return nil, err
	}
	var answers []Return
	seen := map[string]bool{}
	add := func(answer Return) {
		if !seen[answer.Minion] {
			seen[answer.Minion] = true
			answers = append(answers, answer)
		}
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		answer, err := readSaltReturn(filepath.Join(dir, entry.Name()))
		if err == nil {
			add(answer)
		} else if unlessMissing(err) != nil {
			slog.Warn("Skipping an unreadable return", "error", err)
		}
	}
	for _, path := range journalsIn(dir, entries) {
		err = errors.Join(err, unlessMissing(readJournal(path, func(payload []byte) {
			if answer, ok := journalReturn(payload); ok {
				add(answer)
			}
		})))
	}
	return answers, err
}

func readSaltReturn(dir string) (Return, error) {
	stored, err := readValue(filepath.Join(dir, "return.p"))
	answer := Return{Minion: filepath.Base(dir), Value: stored}
	// Early releases stored the bare value.
	if fields, ok := stored.(*value.Map); ok && fields.Has("return") {
		answer.Value, answer.Retcode, answer.Success = fields.At("return"), fields.At("retcode"), fields.At("success")
	}
	out, _ := readValue(filepath.Join(dir, "out.p"))
	answer.Out, _ = out.(string)
	return answer, err
}

// Export writes a job's returns as Salt's per-minion files too, so that Salt
// can read them, and reports how many it added.
func (c *Cache) Export(jid string) (int, error) {
	answers, err := c.Returns(jid)
	if err != nil {
		return 0, err
	}
	dir, _ := c.dir(jid)
	added := 0
	var problems []error
	for _, answer := range answers {
		path := filepath.Join(dir, answer.Minion, "return.p")
		if !keystore.ValidID(answer.Minion) || exists(path) {
			continue
		}
		if answer.Out != "" {
			problems = append(problems, writeValue(filepath.Join(dir, answer.Minion, "out.p"), answer.Out))
		}
		if err := writeValue(path, answer.Map()); err != nil {
			problems = append(problems, err)
			continue
		}
		added++
	}
	return added, errors.Join(problems...)
}

// Expire removes the jobs created before the given time, and reports how many.
func (c *Cache) Expire(before time.Time) (int, error) {
	removed := 0
	var problems []error
	err := c.eachJob(func(dir string) {
		info, err := os.Stat(filepath.Join(dir, jidFile))
		if err != nil {
			info, err = os.Stat(dir)
		}
		if err != nil || !info.ModTime().Before(before) {
			return
		}
		if err := os.RemoveAll(dir); err != nil {
			problems = append(problems, err)
			return
		}
		removed++
	})
	return removed, errors.Join(append(problems, err)...)
}
