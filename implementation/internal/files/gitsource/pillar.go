package gitsource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/config"
)

// anyBranch stands for the branch named after the pillarenv that a minion asks for.
const anyBranch = "__env__"

// Pillar is the remotes of one git entry in ext_pillar.
type Pillar struct{ mirrors }

// Checkout is one remote's part of a pillar.
type Checkout struct{ Env, Dir string }

// NewPillar reads the remotes of a git entry, each "branch url" or "url". It fetches nothing.
func NewPillar(cfg *config.Master, entry any) (*Pillar, error) {
	entries, ok := entry.([]any)
	if !ok {
		return nil, errors.New("option ext_pillar: git takes a list of remotes")
	}
	remotes, err := parseRemotes(entries, cfg.Opts, "git_pillar_")
	p := &Pillar{}
	for _, remote := range remotes {
		if branch, address, ok := strings.Cut(remote.URL, " "); ok {
			remote.Branch, remote.URL = branch, strings.TrimSpace(address)
		}
		m, mirrorErr := newMirror(remote, cfg.CacheDir)
		p.mirrors, err = append(p.mirrors, m), errors.Join(err, mirrorErr)
	}
	if err != nil {
		return nil, fmt.Errorf("option ext_pillar: git: %w", err)
	}
	return p, nil
}

// Checkouts returns the folders that make up the pillar of a pillarenv, or of
// all if that is empty. A remote that cannot give its part is an error.
func (p *Pillar) Checkouts(ctx context.Context, pillarenv string) ([]Checkout, error) {
	var checkouts []Checkout
	for _, m := range p.mirrors {
		branch, env := m.Branch, m.Env
		switch {
		case branch == anyBranch || m.AllSaltenvs != "":
			env = cmp.Or(pillarenv, "base")
			if branch = cmp.Or(m.AllSaltenvs, env); branch == "base" {
				branch = m.Base
			}
		case env == "" && branch == m.Base:
			env = "base"
		case env == "":
			env = branch
		}
		if pillarenv != "" && env != pillarenv {
			continue
		}
		index, err := m.current(ctx)
		if err != nil {
			return nil, err
		}
		refs := m.refs(index)
		commit := cmp.Or(refs[branch], refs[m.Fallback])
		if m.Branch != anyBranch { // a minion may choose among branches, but not a commit from their past
			commit = cmp.Or(m.resolve(refs, branch), commit)
		}
		if commit == "" && m.Branch == anyBranch {
			continue
		} else if commit == "" {
			return nil, fmt.Errorf("%s has no branch or tag %s", redact(m.URL), branch)
		}
		dir, err := m.folder(commit, m.Root, m.Mountpoint)
		if err != nil {
			return nil, err
		}
		checkouts = append(checkouts, Checkout{Env: env, Dir: dir})
	}
	return checkouts, nil
}
