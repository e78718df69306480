package mirror

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ledger-mcp/internal/git"
	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/repopolicy"
	"ledger-mcp/kernel/fault"
)

const (
	// answerLimit is shorter than the minute that MCP clients give a call.
	answerLimit = 30 * time.Second
	fetchedRef  = "refs/ledger-mcp/fetched"
	outgoingRef = "refs/ledger-mcp/outgoing"
)

// A clone is a bare repository that follows one mirror. Only plumbing touches
// it, so no hook, filter or line-ending setting can change an entry's bytes.
type clone struct {
	dir, url string
	// ref is the mirror's branch if it shares its repository with the project, and is otherwise found by asking.
	ref string
	// root and config are the project's work tree and its settings for reaching a remote, if it has any.
	root   string
	config []string
}

// A head is a mirror's branch and its latest commit, if it has one.
type head struct{ ref, commit string }

func cloneOf(ctx context.Context, l ledger.Ledger, repo Repo, remote Remote) (c clone, err error) {
	c = clone{dir: filepath.Join(l.Mirrors(), remote.Name, "git"), url: remote.URL, root: repo.Root}
	if remote.OfPolicy() {
		c.ref = "refs/heads/" + repopolicy.EvidenceBranch
	}
	c.config, err = repo.transportConfig(ctx, remote)
	return c, err
}

// command runs in the project, since that is where relative paths in its settings start.
func (c clone) command() git.Command {
	return git.Command{Dir: cmp.Or(c.root, filepath.Dir(c.dir)), Env: append([]string{"GIT_DIR=" + c.dir}, c.config...)}
}

func (c clone) run(ctx context.Context, stdin io.Reader, args ...string) ([]byte, error) {
	command := c.command()
	command.Stdin = stdin
	return command.Run(ctx, append([]string{"-c", "gc.autoDetach=false", "-c", "maintenance.autoDetach=false"}, args...)...)
}

// ask finds the mirror's branch: c.ref, else the default one, else main, else the first.
// For an empty mirror the ref is empty too.
func (c clone) ask(ctx context.Context) (head, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, answerLimit, fmt.Errorf("no answer in %v", answerLimit))
	defer cancel()
	out, err := c.run(ctx, nil, "ls-remote", "--symref", "--", c.url, "HEAD", cmp.Or(c.ref, "refs/heads/*"))
	commits := map[string]string{}
	var defaultRef, first string
	for line := range strings.Lines(string(out)) {
		value, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if ref, symbolic := strings.CutPrefix(value, "ref: "); symbolic && name == "HEAD" {
			defaultRef = ref
		} else if !symbolic && strings.HasPrefix(name, "refs/heads/") {
			commits[name], first = value, cmp.Or(first, name)
		}
	}
	if c.ref != "" {
		return head{c.ref, commits[c.ref]}, err
	}
	for _, ref := range []string{defaultRef, "refs/heads/main", first} {
		if commits[ref] != "" {
			return head{ref, commits[ref]}, err
		}
	}
	return head{}, err
}

// fetch brings in the branch, which may have moved since it was asked for.
func (c clone) fetch(ctx context.Context, h head) (head, error) {
	if err := c.create(ctx); err != nil {
		return h, err
	}
	if h.commit == "" && h.ref != "" {
		return h, nil
	} else if h.commit == "" {
		// The clone of an empty repository knows which branch that expects.
		out, err := c.run(ctx, nil, "symbolic-ref", "HEAD")
		return head{ref: string(bytes.TrimSpace(out))}, err
	}
	if _, err := c.run(ctx, nil, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--", c.url, "+"+h.ref+":"+fetchedRef); err != nil {
		return h, err
	}
	out, err := c.run(ctx, nil, "rev-parse", "--verify", fetchedRef)
	return head{h.ref, string(bytes.TrimSpace(out))}, err
}

// create makes the clone if there is none, and clears what a killed git left.
// The caller holds the mirror's lock.
func (c clone) create(ctx context.Context) error {
	if _, err := os.Stat(c.dir); err == nil {
		return errors.Join(os.RemoveAll(filepath.Join(c.dir, fetchedRef+".lock")), os.RemoveAll(filepath.Join(c.dir, outgoingRef+".lock")))
	}
	partial := c.dir + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	command := git.Command{Dir: c.command().Dir, Env: c.config}
	args := []string{"-c", "init.defaultBranch=main", "clone", "--quiet", "--bare", "--no-local", "--single-branch", "--no-tags", "--template=", "--", c.url, partial}
	if c.ref != "" { // A clone would copy the project's own history.
		format, err := git.Line(ctx, c.root, "rev-parse", "--show-object-format")
		if err != nil {
			return err
		}
		args = []string{"init", "--quiet", "--bare", "--template=", "--object-format=" + format, "--", partial}
	}
	if _, err := command.Run(ctx, args...); err != nil {
		return err
	}
	return os.Rename(partial, c.dir)
}

// files lists the files of entries and of records at a commit, by folder, with paths from there.
func (c clone) files(ctx context.Context, commit string) (map[string][]git.File, error) {
	if commit == "" {
		return nil, nil
	}
	all, err := c.command().Files(ctx, commit, "--", entriesFolder, entriesFolder+"/", recordsFolder, recordsFolder+"/")
	files := map[string][]git.File{}
	for _, f := range all {
		folder, name, inside := strings.Cut(f.Path, "/")
		if !inside && !f.Folder {
			return nil, fault.New(ledger.DirUnreadable, "%s in the mirror is not a folder", folder).WithHint("Remove it there with git, or use another repository.")
		}
		// The repository may have had a folder of records of its own before it held ours.
		if ledger.IsJSON(name) && (folder == entriesFolder || ledger.IsNamedLikeEntry(name)) {
			f.Path = name
			files[folder] = append(files[folder], f)
		}
	}
	return files, err
}

func (c clone) contents(ctx context.Context, files []git.File) ([][]byte, error) {
	contents, err := c.command().Contents(ctx, files)
	if lost, ok := errors.AsType[*git.LostError](err); ok {
		return nil, fmt.Errorf("the clone %s has lost the object %s; delete that folder and sync again", c.dir, lost.File.Object)
	}
	return contents, err
}

// commit makes a commit on top of h that adds files, by path.
func (c clone) commit(ctx context.Context, h head, files map[string][]byte) (head, error) {
	message := fmt.Sprintf("Add %d to the ledger\n", len(files))
	var script bytes.Buffer
	fmt.Fprintf(&script, "commit %s\nmark :1\ncommitter ledger-mcp <ledger-mcp@invalid> now\ndata %d\n%s", outgoingRef, len(message), message)
	if h.commit != "" {
		fmt.Fprintf(&script, "from %s\n", h.commit)
	}
	for name, data := range files {
		fmt.Fprintf(&script, "M 100644 inline %s\ndata %d\n%s\n", name, len(data), data)
	}
	script.WriteString("\nget-mark :1\ndone\n")
	// The force lets our scratch ref drop an attempt that lost its race. It is not a push.
	out, err := c.run(ctx, &script, "fast-import", "--quiet", "--force", "--done", "--date-format=now")
	return head{h.ref, string(bytes.TrimSpace(out))}, err
}

func (c clone) push(ctx context.Context, h head) error {
	_, err := c.run(ctx, nil, "push", "--quiet", "--no-verify", "--no-signed", "--no-follow-tags", "--recurse-submodules=no", "--", c.url, h.commit+":"+h.ref)
	return err
}
