package helper

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// FirstBranch is the one that Salt takes for its base environment.
const FirstBranch = "master"

// settings keep the machine's own git configuration out.
var settings = []string{
	"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull,
	"GIT_AUTHOR_NAME=saltsim", "GIT_AUTHOR_EMAIL=saltsim@saltsim.test", "GIT_COMMITTER_NAME=saltsim", "GIT_COMMITTER_EMAIL=saltsim@saltsim.test",
}

// Remote is a git repository with a work tree.
type Remote struct {
	Folder string
	mu     sync.Mutex
}

// Open makes the repository, with what the folder holds as its first commit, and gives the handler that serves it at Path.
func (r *Remote) Open() (http.Handler, error) {
	program, err := exec.LookPath("git")
	if err != nil {
		return nil, err
	}
	if _, err := r.git("init", "--initial-branch", FirstBranch); err != nil {
		return nil, err
	}
	_, err = r.record("")
	backend := &cgi.Handler{
		Path: program, Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: append([]string{"GIT_PROJECT_ROOT=" + filepath.Join(r.Folder, ".git"), "GIT_HTTP_EXPORT_ALL=1"}, settings...),
	}
	return http.StripPrefix(Path, backend), err
}

// Path is where a remote is served.
const Path = "/remote.git"

// Commit has change work on a branch, and commits the outcome. A new branch starts from the first. It gives the commit's id.
func (r *Remote) Commit(branch, tag string, change func() error) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, unknown := r.git("switch", branch); unknown != nil {
		if _, err := r.git("switch", "--create", branch, FirstBranch); err != nil {
			return "", err
		}
	}
	if err := change(); err != nil {
		return "", err
	}
	id, err := r.record(tag)
	if err == nil {
		_, err = r.git("switch", FirstBranch) // A clone follows HEAD.
	}
	return id, err
}

func (r *Remote) record(tag string) (string, error) {
	commands := [][]string{{"add", "--all", "--force"}, {"commit", "--allow-empty", "--message", "A change"}}
	if tag != "" {
		commands = append(commands, []string{"tag", "--force", "--", tag})
	}
	for _, args := range commands {
		if _, err := r.git(args...); err != nil {
			return "", err
		}
	}
	return r.git("rev-parse", "HEAD")
}

func (r *Remote) git(args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = r.Folder, append(os.Environ(), settings...)
	printed, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %w\n%s", args[0], err, printed)
	}
	return strings.TrimSpace(string(printed)), nil
}
