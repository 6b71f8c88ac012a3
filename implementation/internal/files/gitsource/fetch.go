package gitsource

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/plumbing/transport/git"
	"github.com/go-git/go-git/v5/plumbing/transport/http"
	"github.com/go-git/go-git/v5/plumbing/transport/ssh"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// Only go-git's plumbing is used: its porcelain brings in OpenPGP and more, whose
// initialisation every saltgo command and every idle minion would pay for.

// open reads a repository on this machine in place, so that no git program is needed.
func (m *mirror) open() *filesystem.Storage {
	dir := filepath.Join(m.dir, "repo")
	if m.endpoint.Protocol == "file" {
		dir = m.endpoint.Path
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			dir = filepath.Join(dir, ".git")
		}
	}
	return filesystem.NewStorage(osfs.New(dir), cache.NewObjectLRU(16*cache.MiByte))
}

// errNoPack marks a server's refusal of the request for objects.
var errNoPack = errors.New("the server sent no objects")

// fetch returns the remote's branches and tags, once their objects are at hand.
// multiAck claims a capability that Azure DevOps demands and go-git leaves out.
func (m *mirror) fetch(ctx context.Context, previous *index, multiAck bool) (*index, error) {
	repo := m.open()
	defer repo.Close()
	var client transport.Transport
	switch m.endpoint.Protocol {
	case "file":
		if _, err := repo.Reference(plumbing.HEAD); err != nil {
			return nil, transport.ErrRepositoryNotFound
		}
		return m.indexOf(repo)
	case "http", "https":
		client = http.DefaultClient
	case "ssh":
		client = ssh.DefaultClient
	case "git":
		client = git.DefaultClient
	default:
		return nil, errors.New("only https, http, ssh, git and file URLs are available")
	}
	auth, err := m.credentials(m.endpoint)
	if err != nil {
		return nil, err
	}
	endpoint := *m.endpoint // The session writes to it where it was redirected.
	session, err := connect(ctx, func() (transport.UploadPackSession, error) { return client.NewUploadPackSession(&endpoint, auth) })
	if err != nil {
		return nil, err
	}
	defer session.Close()
	offer, err := session.AdvertisedReferencesContext(ctx)
	if err != nil {
		return nil, err
	}
	refs, err := offer.AllReferences()
	if err != nil {
		return nil, err
	}
	next, err := m.indexOf(refs)
	if err != nil {
		return nil, err
	}
	request := packp.NewUploadPackRequestFromCapabilities(offer.Capabilities)
	if multiAck {
		_ = request.Capabilities.Set(capability.MultiACK) // fails only for wrong arguments
	}
	if offer.Capabilities.Supports(capability.NoProgress) {
		_ = request.Capabilities.Set(capability.NoProgress) // as above
	}
	return next, download(ctx, session, request, repo, previous, next)
}

// connect gives up when ctx ends, which the dialling and handshake of the SSH and git transports do not.
func connect(ctx context.Context, open func() (transport.UploadPackSession, error)) (transport.UploadPackSession, error) {
	type outcome struct {
		session transport.UploadPackSession
		err     error
	}
	opened := make(chan outcome)
	go func() {
		session, err := open()
		select {
		case opened <- outcome{session, err}:
		case <-ctx.Done():
			if err == nil {
				session.Close()
			}
		}
	}()
	select {
	case result := <-opened:
		return result.session, result.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func download(
	ctx context.Context, session transport.UploadPackSession, request *packp.UploadPackRequest, repo *filesystem.Storage, previous, next *index,
) error {
	// Without a side band the answer is the bare pack.
	request.Capabilities.Delete(capability.Sideband)
	request.Capabilities.Delete(capability.Sideband64k)
	has := func(id plumbing.Hash) bool { return repo.HasEncodedObject(id) == nil }
	request.Wants = slices.DeleteFunc(next.objects(), has)
	request.Haves = slices.DeleteFunc(previous.objects(), func(id plumbing.Hash) bool { return !has(id) })
	if len(request.Wants) == 0 {
		return nil
	}
	pack, err := session.UploadPack(ctx, request)
	if err != nil {
		return fmt.Errorf("%w: %w", errNoPack, err)
	}
	defer pack.Close()
	return packfile.UpdateObjectStorage(repo, pack)
}

func (r Remote) indexOf(store storer.ReferenceStorer) (*index, error) {
	refs, err := store.IterReferences()
	if err != nil {
		return nil, err
	}
	found := &index{Format: indexFormat, Branches: map[string]string{}, Tags: map[string]string{}}
	return found, refs.ForEach(func(ref *plumbing.Reference) error {
		for _, local := range r.localNames(ref.Name().String()) {
			if name, ok := strings.CutPrefix(local, "refs/remotes/origin/"); ok && !ref.Hash().IsZero() {
				found.Branches[name] = ref.Hash().String()
			} else if name, ok := strings.CutPrefix(local, "refs/tags/"); ok {
				found.Tags[name] = ref.Hash().String()
			}
		}
		return nil
	})
}

// objects returns what the branches and tags point at.
func (i *index) objects() (ids []plumbing.Hash) {
	for _, refs := range []map[string]string{i.Branches, i.Tags} {
		for _, id := range refs {
			ids = append(ids, plumbing.NewHash(id))
		}
	}
	return ids
}
