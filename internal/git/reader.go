package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"ledger-mcp/kernel/gitobject"
)

// A Reader reads a repository's objects through one process, which runs until Close. It is safe for concurrent use.
type Reader struct {
	cmd Command

	mu  sync.Mutex
	git *server // nil until it is needed, and after a failure
	// kept has the last commits and trees that were read, by id, since each path leads through them again.
	kept map[string]gitobject.Object
}

const maxKept = 1024

// Reader returns a reader of the repository that c runs in. It ignores c's Limit.
func (c Command) Reader() *Reader { return &Reader{cmd: c, kept: map[string]gitobject.Object{}} }

// Start has git start in the background, so that the first read need not wait for it. That read reports a failure.
func (r *Reader) Start() {
	r.mu.Lock()
	go func() {
		defer r.mu.Unlock()
		_ = r.start()
	}()
}

func (r *Reader) start() (err error) {
	if r.git == nil {
		r.git, err = r.cmd.serve("cat-file", "--batch")
	}
	return err
}

// Close ends the process.
func (r *Reader) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.git != nil {
		_ = r.git.end() // Each read has had its answer.
		r.git = nil
	}
}

// Read returns the objects with some ids or names, and the zero Object for one that the repository lacks.
// If they hold more than limit bytes in all, the refusal is [fault.TooLarge]; 0 is no limit.
func (r *Reader) Read(ctx context.Context, limit int, names ...string) ([]gitobject.Object, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	objects := make([]gitobject.Object, len(names))
	var asked []string
	var places []int
	for i, name := range names {
		if objects[i] = r.kept[name]; objects[i].ID == "" {
			asked, places = append(asked, name), append(places, i)
		}
	}
	if len(asked) == 0 {
		return objects, nil
	}
	if err := r.start(); err != nil {
		return nil, err
	}
	git := r.git
	go git.ask(asked)
	err := git.answers(ctx, len(asked), limit, func(i int, id string, kind gitobject.Kind, data []byte) {
		objects[places[i]] = gitobject.Object{ID: id, Kind: kind, Data: string(data)}
		r.keep(objects[places[i]])
	})
	if err != nil {
		r.git = nil
		return nil, err
	}
	return objects, nil
}

func (r *Reader) keep(o gitobject.Object) {
	if len(r.kept) >= maxKept {
		clear(r.kept)
	}
	if o.Kind != gitobject.Blob {
		r.kept[o.ID] = o
	}
}

// ask sends names to "git cat-file --batch". It waits while git has answers that nobody reads.
func (s *server) ask(names []string) {
	_, _ = io.WriteString(s.input, strings.Join(names, "\n")+"\n") // If git has ended, its error says why.
}

// answers reads n answers of "git cat-file --batch", and calls found for each object that exists. If it fails, git has ended.
func (s *server) answers(ctx context.Context, n, limit int, found func(i int, id string, kind gitobject.Kind, data []byte)) error {
	keepRunning := context.AfterFunc(ctx, s.stop)
	err := s.readAnswers(n, limit, found)
	switch {
	case !keepRunning():
		err = fmt.Errorf("git cat-file: %w", context.Cause(ctx))
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return cmp.Or(s.end(), fmt.Errorf("reading from git cat-file: %w", err))
	}
	if err != nil {
		s.stop()
		_ = s.end() // It was stopped.
	}
	return err
}

func (s *server) readAnswers(n, limit int, found func(i int, id string, kind gitobject.Kind, data []byte)) error {
	total := 0
	for i := range n {
		header, err := s.output.ReadString('\n')
		if err != nil {
			return err
		}
		fields := strings.Split(strings.TrimSuffix(header, "\n"), " ") // id, kind and size; or the name, and "missing" or "ambiguous"
		size, err := strconv.Atoi(fields[len(fields)-1])
		if len(fields) != 3 || err != nil {
			continue
		}
		if total += size; limit > 0 && total > limit {
			return errTooMuch("cat-file", limit)
		}
		data := make([]byte, size+1) // A newline follows.
		if _, err := io.ReadFull(s.output, data); err != nil {
			return err
		}
		found(i, fields[0], gitobject.Kind(fields[1]), data[:size:size])
	}
	return nil
}
