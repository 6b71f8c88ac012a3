// Package jobcache stores jobs and their returns under the master's cachedir.
// A job's request keeps Salt's layout, which the real salt command reads. Its
// returns go to one append-only file. Any process may read while one writes.
package jobcache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/base/digest"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
	"github.com/saltsim/saltsim/implementation/value"
)

// The files in a job's folder. Salt passes over names that start with a dot.
const (
	jidFile     = "jid"
	loadFile    = ".load.p"
	minionsFile = ".minions.p"
	returnsFile = ".returns"
	noCacheFile = "nocache"
	endTimeFile = "endtime"
)

// fileMode lets publisher_acl users read results, as under Salt; the mode of
// the jobs folder decides who gets that far.
const fileMode = 0o644

// Cache is the job cache of one master. It is safe for concurrent use and holds
// no descriptor between calls.
type Cache struct {
	root     string
	hashType string
	// ownReturns names the file to which this process appends.
	ownReturns string

	mu       sync.Mutex
	journals map[string]*journal
}

// Job is a stored request.
type Job struct {
	JID string
	// Load is the publish request; for a job that a minion started, its return.
	Load *value.Map
}

// Open returns the cache under cacheDir. It touches nothing on disk.
func Open(cacheDir, hashType string) *Cache {
	return &Cache{root: filepath.Join(cacheDir, "jobs"), hashType: hashType, ownReturns: returnsFile, journals: map[string]*journal{}}
}

// OpenFor is Open for a process that stores returns. The masters of a cluster each append to files of their own,
// since appending from several hosts is not safe on a network file system.
func OpenFor(cfg *config.Master) *Cache {
	c := Open(cfg.CacheDir, cfg.HashType)
	if cfg.InCluster() {
		c.ownReturns += "." + cfg.ID
	}
	return c
}

// journalsIn lists the returns files among a job's entries.
func journalsIn(dir string, entries []os.DirEntry) (paths []string) {
	for _, entry := range entries {
		if name := entry.Name(); name == returnsFile || strings.HasPrefix(name, returnsFile+".") {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// Prepare creates the cache's folder, closed to other users.
func (c *Cache) Prepare() error { return os.MkdirAll(c.root, 0o750) }

func (c *Cache) dir(jid string) (string, error) {
	if !ValidJID(jid) {
		return "", fmt.Errorf("invalid job id %.140q", jid)
	}
	sum, err := digest.Hex(c.hashType, []byte(jid))
	if err != nil {
		return "", err
	}
	return filepath.Join(c.root, sum[:2], sum[2:]), nil
}

// create makes the job's folder if it has none.
func (c *Cache) create(jid string) (string, error) {
	dir, err := c.dir(jid)
	if err != nil || exists(filepath.Join(dir, jidFile)) {
		return dir, err
	}
	if err := c.Prepare(); err != nil {
		return "", err
	}
	return dir, atomicfile.Write(filepath.Join(dir, jidFile), []byte(jid), fileMode)
}

// SaveJob stores a job's request and, unless nil, the minions expected to answer.
func (c *Cache) SaveJob(jid string, load *value.Map, minions []string) error {
	dir, err := c.create(jid)
	if err != nil {
		return err
	}
	if minions != nil {
		if err := writeValue(filepath.Join(dir, minionsFile), minions); err != nil {
			return err
		}
	}
	return writeValue(filepath.Join(dir, loadFile), load)
}

// SaveSyndicMinions adds to the minions that a syndic expects to answer.
func (c *Cache) SaveSyndicMinions(jid, syndic string, minions []string) error {
	if !keystore.ValidID(syndic) {
		return fmt.Errorf("%w %q", keystore.ErrInvalidID, syndic)
	}
	dir, err := c.create(jid)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, ".minions."+syndic+".p")
	known, _ := readIDs(path)
	return writeValue(path, sortedSet(append(known, minions...)))
}

// DiscardReturns marks a job whose returns are not to be stored. Call it before publishing.
func (c *Cache) DiscardReturns(jid string) error { return c.writeText(jid, noCacheFile, "") }

// SaveEndTime records when the job's latest return arrived, as FormatTime writes it.
func (c *Cache) SaveEndTime(jid, at string) error { return c.writeText(jid, endTimeFile, at) }

func (c *Cache) writeText(jid, name, text string) error {
	dir, err := c.create(jid)
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, name), []byte(text), fileMode)
}

// EndTime returns what SaveEndTime stored, or "".
func (c *Cache) EndTime(jid string) string {
	dir, err := c.dir(jid)
	if err != nil {
		return ""
	}
	text, _ := os.ReadFile(filepath.Join(dir, endTimeFile))
	return string(text)
}

// Has reports whether the job's request is stored.
func (c *Cache) Has(jid string) bool {
	dir, err := c.dir(jid)
	return err == nil && exists(filepath.Join(dir, loadFile))
}

// Load returns a job's request. The error is fs.ErrNotExist for an unknown job.
func (c *Cache) Load(jid string) (*value.Map, error) {
	dir, err := c.dir(jid)
	if err != nil {
		return nil, err
	}
	return readLoad(dir)
}

func readLoad(dir string) (*value.Map, error) {
	path := filepath.Join(dir, loadFile)
	stored, err := readValue(path)
	load, ok := stored.(*value.Map)
	if err == nil && !ok {
		err = fmt.Errorf("%s does not hold a job", path)
	}
	return load, err
}

// Minions returns the sorted ids expected to answer a job, those behind syndics included.
func (c *Cache) Minions(jid string) ([]string, error) {
	dir, entries, err := c.entries(jid)
	var all []string
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, ".minions.") {
			ids, readErr := readIDs(filepath.Join(dir, name))
			all, err = append(all, ids...), errors.Join(err, readErr)
		}
	}
	return sortedSet(all), err
}

// entries lists a job's folder; an unknown job has no entries.
func (c *Cache) entries(jid string) (string, []os.DirEntry, error) {
	dir, err := c.dir(jid)
	if err != nil {
		return "", nil, err
	}
	entries, err := os.ReadDir(dir)
	return dir, entries, unlessMissing(err)
}

// List returns every readable job, in the order of their ids.
func (c *Cache) List() ([]Job, error) {
	var jobs []Job
	err := c.eachJob(func(dir string) {
		load, err := readLoad(dir)
		if err != nil {
			return
		}
		jid, _ := load.At("jid").(string)
		if text, err := os.ReadFile(filepath.Join(dir, jidFile)); err == nil {
			jid = string(text)
		}
		jobs = append(jobs, Job{JID: jid, Load: load})
	})
	slices.SortFunc(jobs, func(a, b Job) int { return strings.Compare(a.JID, b.JID) })
	return jobs, err
}

func (c *Cache) eachJob(visit func(dir string)) error {
	buckets, err := os.ReadDir(c.root)
	for _, bucket := range buckets {
		jobs, _ := os.ReadDir(filepath.Join(c.root, bucket.Name()))
		for _, job := range jobs {
			visit(filepath.Join(c.root, bucket.Name(), job.Name()))
		}
	}
	return unlessMissing(err)
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func sortedSet(ids []string) []string {
	slices.Sort(ids)
	return slices.Compact(ids)
}

func writeValue(path string, v any) error {
	packed, err := value.Pack(v, value.Modern)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, packed, fileMode)
}

func readValue(path string) (any, error) {
	packed, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	stored, err := value.Unpack(packed)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return stored, nil
}

func readIDs(path string) (ids []string, err error) {
	stored, err := readValue(path)
	if err == nil {
		err = value.Decode(stored, &ids)
	}
	return ids, err
}
