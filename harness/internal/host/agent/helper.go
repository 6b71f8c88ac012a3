package agent

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/saltsim/saltsim/harness/internal/host/helper"
)

// Served is the folder, below the host's root, that a helper serves.
const Served = "served"

// Service is a helper that runs in the agent.
type Service struct {
	Node, Address string
	IsGit         bool
}

// Serve starts it, and gives its URL.
func (a *Agent) Serve(service Service, url *string) error {
	folder := filepath.Join(a.root, Served)
	log, err := a.createLog(service.Node)
	if err = errors.Join(err, os.MkdirAll(folder, 0o755)); err != nil {
		return err
	}
	handler, path := helper.Files(folder), ""
	if service.IsGit {
		a.remote.Folder, path = folder, helper.Path
		if handler, err = a.remote.Open(); err != nil {
			return err
		}
	}
	server, err := helper.Serve(a.ctx, service.Address, handler, log)
	if err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.server, *url = server, server.URL+path
	return nil
}

// Change is a commit. Its paths are below the host's root.
type Change struct {
	Branch, Tag string
	Files       []File
	Remove      []string
}

// Commit makes it, and gives its id.
func (a *Agent) Commit(change Change, id *string) (err error) {
	*id, err = a.remote.Commit(change.Branch, change.Tag, func() (err error) {
		for _, path := range change.Remove {
			path = filepath.Join(a.root, path)
			_, missing := os.Lstat(path)
			err = errors.Join(err, missing, os.RemoveAll(path))
		}
		return errors.Join(err, a.Write(change.Files, nil))
	})
	return err
}

// Degradation lasts until Undo is called with its ID, which gives the number of requests that met it.
type Degradation struct {
	ID string
	helper.Trouble
}

// Degrade starts it.
func (a *Agent) Degrade(request Degradation, _ *None) error {
	a.mu.Lock()
	server := a.server
	a.mu.Unlock()
	a.remember(request.ID, server.Impose(request.Trouble))
	return nil
}

// Serve starts a helper.
func (c *Client) Serve(ctx context.Context, service Service) (string, error) {
	return call[string](ctx, c, "Serve", service)
}

// Commit changes a git remote.
func (c *Client) Commit(ctx context.Context, change Change) (string, error) {
	return call[string](ctx, c, "Commit", change)
}

// Degrade makes a helper slow or broken.
func (c *Client) Degrade(ctx context.Context, request Degradation) error {
	return do(ctx, c, "Degrade", request)
}
