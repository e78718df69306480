package git

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gitobject"
)

// A File is an entry of a commit's tree.
type File struct {
	Path, Object string
	Mode         uint32 // in git's numbers, such as 0o100644
	Size         int    // 0 for a folder or a submodule
	Regular      bool   // not a link, a folder or a submodule
	Folder       bool
}

// Files is [Command.List] with each file's Size, for which git has to open the file.
func (c Command) Files(ctx context.Context, args ...string) ([]File, error) {
	return c.List(ctx, append([]string{"--long"}, args...)...)
}

// List runs ls-tree with args, such as a commit and paths, and returns what it lists.
func (c Command) List(ctx context.Context, args ...string) ([]File, error) {
	records, err := c.Records(ctx, append([]string{"ls-tree", "-z"}, args...)...)
	var files []File
	for _, record := range records {
		about, path, _ := strings.Cut(record, "\t")
		if fields := strings.Fields(about + " -"); len(fields) >= 4 { // mode, type, id, size
			size, _ := strconv.Atoi(fields[3]) // "-" unless it is a blob
			mode, _ := strconv.ParseUint(fields[0], 8, 32)
			files = append(files, File{path, fields[2], uint32(mode), size, strings.HasPrefix(fields[0], "100"), fields[1] == "tree"})
		}
	}
	return files, err
}

// Contents reads files with one process.
func (c Command) Contents(ctx context.Context, files []File) ([][]byte, error) {
	ids := make([]string, len(files))
	for i, f := range files {
		ids[i] = f.Object
	}
	contents, err := c.Blobs(ctx, ids)
	for i, content := range contents {
		if content == nil {
			return nil, &LostError{files[i]}
		}
	}
	return contents, err
}

// Blobs reads the blobs that have these ids, with at most one process. A blob
// that the repository lacks is nil.
func (c Command) Blobs(ctx context.Context, ids []string) ([][]byte, error) {
	return c.Objects(ctx, "blob", ids)
}

// Objects is [Command.Blobs] for objects of the given type, such as "tree" or "commit".
func (c Command) Objects(ctx context.Context, wanted string, ids []string) ([][]byte, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	git, err := c.serve("cat-file", "--batch", "--buffer")
	if err != nil {
		return nil, err
	}
	go func() {
		git.ask(ids)
		_ = git.input.Close() // Only then does git empty its buffer.
	}()
	objects := make([][]byte, len(ids))
	err = git.answers(ctx, len(ids), c.Limit, func(i int, _ string, kind gitobject.Kind, data []byte) {
		if string(kind) == wanted {
			objects[i] = data
		}
	})
	if err := cmp.Or(err, git.end()); err != nil {
		return nil, err
	}
	return objects, nil
}

// LostError means that a repository lists a file whose content it lacks.
type LostError struct{ File File }

func (e *LostError) Error() string { return e.Unwrap().Error() }

// Unwrap returns the [Failed] refusal.
func (e *LostError) Unwrap() error {
	return fault.New(Failed, "git did not return %q", e.File.Path).WithHint("Try again.")
}
