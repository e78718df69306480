package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

// A scene is one family's run. It stands in for a test, so that rows can use
// package rig: a failed check ends the row, and the next one goes on.
type scene struct {
	testing.TB // nil; the methods that rig calls are below
	options
	ctx      context.Context
	family   string
	out      io.Writer
	scratch  string
	failures []error

	mu       sync.Mutex
	cleanups []func()
}

// A stop is the panic that ends a row. One that is skipped could not run on this machine.
type stop struct {
	error
	skipped bool
}

func (s *scene) Helper()           {}
func (s *scene) Fatal(args ...any) { s.Fatalf("%s", fmt.Sprint(args...)) }
func (s *scene) Skip(args ...any)  { panic(stop{errors.New(fmt.Sprint(args...)), true}) }

func (s *scene) Fatalf(format string, args ...any) {
	panic(stop{error: fmt.Errorf("%.2000s", fmt.Sprintf(format, args...))})
}

func (s *scene) Cleanup(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, f)
}

func (s *scene) TempDir() string {
	dir, err := os.MkdirTemp(s.scratch, "")
	s.must(err)
	s.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (s *scene) must(err error) { rig.Must(s, err) }

// unwind runs all cleanups but the first kept, newest first.
func (s *scene) unwind(kept int) {
	for ; len(s.cleanups) > kept; s.cleanups = s.cleanups[:len(s.cleanups)-1] {
		s.cleanups[len(s.cleanups)-1]()
	}
}

// briefly measures, and then ends the processes and removes the files that this took.
// It must not be the first to use something that rows share.
func (s *scene) briefly(measure func() score) score {
	defer s.unwind(len(s.cleanups))
	return measure()
}

// size chooses between the real size and the one for -quick.
func (s *scene) size(full, quick int) int {
	if s.quick {
		return quick
	}
	return full
}

// row measures and prints one row, if it was asked for.
func (s *scene) row(work string, u unit, g goal, measure func() score) {
	work = s.family + ": " + work
	if !s.pattern.MatchString(work) || s.ctx.Err() != nil {
		return
	}
	if s.list {
		fmt.Fprintln(s.out, work)
		return
	}
	cells := []string{"", "", "", "", "**failed**"}
	if why := try(func() { cells = measure().cells(u, g) }); why.skipped {
		cells[4] = "skipped: " + why.Error()
	} else if why.error != nil {
		s.failures = append(s.failures, fmt.Errorf("%s: %w", work, why.error))
	}
	fmt.Fprintf(s.out, "| %s | %s |\n", work, strings.Join(cells, " | "))
}

func try(work func()) (why stop) {
	defer func() {
		if cause := recover(); cause != nil {
			var ours bool
			if why, ours = cause.(stop); !ours {
				why.error = fmt.Errorf("panic: %v", cause)
			}
		}
	}()
	work()
	return why
}

// spawn starts work, and returns a function that waits for it and passes on its failure.
func spawn(work func()) (wait func()) {
	done := make(chan stop, 1)
	go func() { done <- try(work) }()
	return func() {
		if why := <-done; why.error != nil {
			panic(why)
		}
	}
}

// together runs n workers at once, and ends when all have.
func together(n int, work func(i int)) {
	for i := range n {
		defer spawn(func() { work(i) })()
	}
}

// A side takes one sample each time. The zero side is a peer that was not given.
type side struct {
	name   string
	sample func() float64
}

// race has the sides take turns, each going first in every other round, and returns their medians.
func (s *scene) race(rounds int, ours, peer side) score {
	sides, samples := []side{ours, peer}, [2][]float64{}
	warmUp, rounds := s.size(1+rounds/10, 0), s.size(rounds, 1)
	for round := range warmUp + rounds {
		for _, i := range []int{round % 2, 1 - round%2} {
			s.must(s.ctx.Err())
			if sides[i].sample != nil {
				samples[i] = append(samples[i], sides[i].sample())
			}
		}
	}
	r := score{ours: quantile(samples[0][warmUp:], 0.5)}
	if peer.sample != nil {
		r.peer, r.theirs = peer.name, quantile(samples[1][warmUp:], 0.5)
	}
	return r
}

// A gauge makes a side of a step: [timed] by how long its replies take, and [sized] by their bytes.
type gauge func(name string, step func() reply) side

func sized(name string, step func() reply) side {
	return side{name, func() float64 { return float64(len(step().Raw)) }}
}

func timed(name string, step func() reply) side {
	return side{name, func() float64 { return float64(step().took) }}
}

// beside returns a peer's side, which is only set up if its command was given.
func beside(command []string, setUp func() side) side {
	if len(command) == 0 {
		return side{}
	}
	return setUp()
}
