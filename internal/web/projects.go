package web

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"ledger-mcp/internal/verb"
	"ledger-mcp/internal/workspace"
	"ledger-mcp/kernel/fault"
)

// project is one project of the inbox.
type project struct {
	runner   *verb.Runner
	ID       string `json:"id"`
	Name     string `json:"name"`
	RepoPath string `json:"repoPath"`
	// Label is the name, with as much of the path as tells it from the other projects of that name.
	Label string `json:"label"`
}

// projects is a list that only grows.
type projects struct {
	mu      sync.Mutex
	list    []project
	problem *fault.Error  // why it has stopped growing
	changed chan struct{} // closed when either changes
}

func (p *projects) get() (list []project, changed <-chan struct{}, problem *fault.Error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clip(p.list), p.changed, p.problem
}

func (p *projects) all() []project {
	list, _, _ := p.get()
	return list
}

func (p *projects) add(runners []*verb.Runner, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, runner := range runners {
		found, err := runner.Project()
		if err == nil && !has(p.list, found) {
			p.list = append(p.list, project{runner: runner, ID: found.ID(), Name: found.Name, RepoPath: found.Root})
		}
	}
	p.list = labelled(p.list)
	if err != nil {
		p.problem = fault.From(err)
	}
	close(p.changed)
	p.changed = make(chan struct{})
}

// labelled returns a copy of list in which no two projects have one label.
func labelled(list []project) []project {
	list = slices.Clone(list)
	for i, p := range list {
		depth := 0
		clashes := func(other project) bool { return other.RepoPath != p.RepoPath && other.label(depth) == p.label(depth) }
		for slices.ContainsFunc(list, clashes) {
			depth++
		}
		list[i].Label = p.label(depth)
	}
	return list
}

// label returns the project's name, or for a depth above zero its folder with that many of the folders above it.
func (p project) label(depth int) string {
	if depth == 0 {
		return p.Name
	}
	folders := strings.Split(filepath.ToSlash(p.RepoPath), "/")
	return strings.Join(folders[max(len(folders)-depth-1, 0):], "/")
}

func has(list []project, found *workspace.Project) bool {
	return slices.ContainsFunc(list, func(known project) bool { return known.ID == found.ID() })
}

// grow adds each project that the home comes to know, until ctx ends.
func (p *projects) grow(ctx context.Context, runner *verb.Runner) {
	for {
		home, err := runner.Home()
		if err == nil {
			err = workspace.AwaitKnown(ctx, home, func(found *workspace.Project) bool { return !has(p.all(), found) })
		}
		if err != nil {
			p.add(nil, fmt.Errorf("new projects will not show until the inbox is restarted: %w", err))
			return
		}
		known, err := runner.AllProjects()
		p.add(known, err)
		if err != nil {
			return
		}
	}
}
