package skills

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/paste"
	"ledger-mcp/kernel/skill"
)

// remote returns the address to keep for a repository that a person named.
func remote(address string) (string, error) {
	if address == "" || strings.HasPrefix(address, "-") {
		return "", fault.New(fault.InvalidArgument, "%q is not a git URL", address).WithHint("Give a URL, or the path of a repository.")
	}
	if u, err := url.Parse(address); err == nil && u.User != nil {
		if _, password := u.User.Password(); password || strings.HasPrefix(u.Scheme, "http") {
			return "", fault.New(fault.InvalidArgument, "the URL of %s holds credentials, which the catalogue would keep", git.Redact(address)).
				WithHint("Leave them out, and let git's credential helper supply them.")
		}
	}
	if _, err := os.Stat(address); err == nil {
		return filepath.Abs(address)
	}
	return address, nil
}

// headOf returns the id of the commit at the tip of a repository's default branch.
func headOf(ctx context.Context, address string) (string, error) {
	// With no repository, the config of the one that we may be in has no say.
	out, err := git.Command{Env: []string{"GIT_DIR=" + os.DevNull}}.Run(ctx, "ls-remote", "--", address, "HEAD")
	if err != nil {
		return "", err
	}
	commit, _, found := strings.Cut(string(out), "\tHEAD\n")
	if !found {
		return "", fault.New(fault.NotFound, "%s has no default branch", address).WithHint("Name a commit with --commit.")
	}
	return commit, nil
}

// originOf names a catalogue after the last two parts of its address, such as anthropics-skills.
func originOf(address string) string {
	parts := strings.FieldsFunc(address, func(r rune) bool { return r == '/' || r == ':' || r == '\\' })
	return skill.Slug(strings.TrimSuffix(strings.Join(parts[max(len(parts)-2, 0):], "-"), ".git"))
}

// fetch returns the skills and agents of one commit. Nothing is checked
// out, so no filter, attribute or link of the repository has any effect.
func fetch(ctx context.Context, address, commit string) (skill.Tree, error) {
	dir, err := os.MkdirTemp("", "ledger-mcp-skills-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	repo := git.Command{Dir: dir, Env: []string{"GIT_DIR=" + dir}, Limit: paste.MaxBytes}
	objectFormat := map[int]string{40: "sha1", 64: "sha256"}[len(commit)]
	if _, err := repo.Run(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+objectFormat); err != nil {
		return nil, err
	}
	if _, err := repo.Run(ctx, "fetch", "--quiet", "--depth=1", "--no-tags", "--no-auto-gc", "--", address, commit); err != nil {
		refusal := fault.From(fmt.Errorf("cannot fetch commit %s: %w", commit, err))
		if refusal.Code == git.Failed {
			refusal = refusal.WithHint("Check the URL and the commit with `git ls-remote`.")
		}
		return nil, refusal
	}
	files, err := repo.Files(ctx, "-r", commit+"^{commit}")
	if err != nil {
		return nil, err
	}
	tree := skill.Tree{}
	for _, f := range files {
		tree[f.Path] = skill.File{Regular: f.Regular}
	}
	// Of the other Markdown, which may be a whole site's, only what could be an agent is read.
	named, err := repo.Run(ctx, "grep", "--no-color", "-alzE", "^name *:", commit, "--", "*.md")
	if err != nil && git.ExitCode(err) != 1 { // 1 means no match
		return nil, err
	}
	wanted := tree.Wanted()
	for match := range strings.SplitSeq(string(named), "\x00") {
		wanted[strings.TrimPrefix(match, commit+":")] = true
	}
	files = slices.DeleteFunc(files, func(f git.File) bool { return !f.Regular || f.Size > skill.MaxFile || !wanted[f.Path] })
	contents, err := repo.Contents(ctx, files)
	if err != nil {
		return nil, err
	}
	for i, f := range files {
		tree[f.Path] = skill.File{Regular: true, Data: contents[i]}
	}
	return tree, nil
}

// A verified item comes with files that match its pins.
type verified struct {
	skill.Item
	*skill.Content
	commit string
}

func (l Library) download(ctx context.Context, refs []string) ([]verified, error) {
	catalogues, err := l.loadCatalogues()
	if err != nil {
		return nil, err
	}
	var items []verified
	trees := map[string]skill.Tree{}
	for _, ref := range refs {
		it, c, err := find(catalogues, ref)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(items, func(v verified) bool { return v.Name == it.Name }); i >= 0 {
			if items[i].Origin == it.Origin {
				continue
			}
			return nil, fault.New(fault.InvalidArgument, "%s is named from two origins", it.Name).WithHint("Choose one.")
		}
		if trees[c.Origin] == nil {
			if trees[c.Origin], err = fetch(ctx, c.URL, c.Commit); err != nil {
				return nil, err
			}
		}
		content, err := it.Extract(trees[c.Origin])
		if err != nil {
			return nil, err
		}
		items = append(items, verified{it, content, c.Commit})
	}
	return items, nil
}
