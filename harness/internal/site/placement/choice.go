package placement

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/host/confine"
	"github.com/saltsim/saltsim/harness/internal/host/runtime"
	"github.com/saltsim/saltsim/harness/internal/site/target"
)

// chooseRuntime takes one that confines, if the request leaves a choice and there is one.
func (s *Placement) chooseRuntime(ctx context.Context, request Request) error {
	image := slices.ContainsFunc(s.targets(), func(t target.Target) bool { return t.Image != "" })
	folder := slices.ContainsFunc(s.targets(), func(t target.Target) bool { return t.Dir != "" })
	switch {
	case request.Unconfined && (image || request.Runtime == "docker"):
		return errors.New("only the process runtime can be unconfined, and it takes no image target")
	case request.Runtime == "process" && image:
		return errors.New("an image target needs the docker runtime")
	case request.Attached:
		s.Runtime, s.Why = runtime.Process{Saltsim: request.Saltsim, Reach: runtime.Attached}, "since the master is running already"
	case request.Unconfined:
		s.Runtime, s.Why = processes(ctx, request, runtime.Unconfined), "unconfined as asked"
	case request.Runtime == "process":
		s.takeProcesses(ctx, request, "as asked")
	case request.Runtime == "docker":
		return s.takeDocker(ctx, request, "as asked")
	case image:
		return s.takeDocker(ctx, request, "since the target is an image")
	case folder || request.OwnSite || request.Runtime == "":
		why := "since a folder of executables needs this machine's interpreter and libraries"
		if request.OwnSite {
			why = "since your site may need this machine's programs and files"
		} else if !folder {
			why = "since they start sooner than containers"
		}
		s.takeProcesses(ctx, request, why)
		if s.Exposed != nil {
			_ = s.takeLocalDocker(ctx, request, "since processes cannot be confined here") // Without an engine they stay.
		}
	default:
		if err := s.takeLocalDocker(ctx, request, "since an engine answers"); err != nil {
			s.takeProcesses(ctx, request, "since "+firstLine(err))
		}
	}
	return nil
}

func (s *Placement) takeProcesses(ctx context.Context, request Request, why string) {
	tried := make(chan error)
	go func() { tried <- runtime.CanConfine(request.Saltsim) }()
	chosen := processes(ctx, request, runtime.Confined)
	err := <-tried
	// If it is the temporary folder's fault, each site will say so.
	if err != nil && !confine.IsFolderProblem(err) {
		chosen.Reach, s.Exposed = runtime.Unconfined, err
		why += "; unconfined, so only for scenarios that bring no code of yours"
	}
	s.Runtime, s.Why = chosen, why
}

func processes(ctx context.Context, request Request, reach runtime.Reach) runtime.Process {
	python, _ := runtime.FindPython(ctx) // Lacks says so to a scenario that needs one.
	return runtime.Process{Saltsim: request.Saltsim, Reach: reach, Python: python.Executable}
}

func (s *Placement) takeDocker(ctx context.Context, request Request, why string) error {
	docker, err := runtime.ConnectDocker(ctx, request.Saltsim)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNoEngine, err)
	}
	if elsewhere := docker.Elsewhere(ctx); elsewhere != "" {
		why += "; " + elsewhere + ", so a scenario that borrows this machine's Python or shell may fail"
	}
	s.take(ctx, docker, why)
	return nil
}

// takeLocalDocker is for when there is a choice.
func (s *Placement) takeLocalDocker(ctx context.Context, request Request, why string) error {
	docker, err := runtime.ConnectDocker(ctx, request.Saltsim)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNoEngine, err)
	}
	if elsewhere := docker.Elsewhere(ctx); elsewhere != "" {
		return errors.New("the Docker engine does not see this machine's files: " + elsewhere)
	}
	s.take(ctx, docker, why)
	return nil
}

func (s *Placement) take(ctx context.Context, docker *runtime.Docker, why string) {
	s.Runtime, s.Why, s.Exposed = docker, why, nil
	if _, err := docker.Sweep(ctx); err != nil {
		s.Why += fmt.Sprintf("; cannot remove what earlier runs left: %v", err)
	}
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
