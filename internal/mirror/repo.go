package mirror

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel"
)

// policyPrefix starts the name of a policy's mirror, and no name that a person can give.
const policyPrefix = "@"

// A Repo is the project's own repository. The zero Repo is that of a project with none.
type Repo struct {
	// Root is its work tree, whose git configuration says how to reach every mirror.
	Root string
	// Mirror is the remote that its policy names, if the person has allowed that.
	Mirror string
	// TargetHas reports whether the policy's target has a proposal's commit or its change. A sync with Mirror needs it.
	TargetHas func(context.Context, *kernel.Entry) (bool, error)
	// IsOnABranch reports whether any branch, local or remote, has a commit of a proposal, given
	// those that its landing records name. A sync with Mirror needs it too.
	IsOnABranch func(ctx context.Context, proposal *kernel.Entry, recorded []string) (bool, error)
}

// Remotes returns the mirrors that a person has named, and then the policy's, whose URL is the name of a git remote.
func (r Repo) Remotes(l ledger.Ledger) ([]Remote, error) {
	remotes, err := Remotes(l)
	if r.Mirror != "" {
		remotes = append(remotes, Remote{Name: r.mirrorName(), URL: r.Mirror})
	}
	return remotes, err
}

func (r Repo) mirrorName() string { return policyPrefix + plainName(r.Mirror) }

// makeFolder makes the folder of the policy's mirror, which nobody adds.
func (r Repo) makeFolder(l ledger.Ledger) error {
	if r.Mirror == "" {
		return nil
	}
	folder, err := tree.Make(filepath.Join(l.Mirrors(), r.mirrorName()), 0o700)
	if err != nil {
		return err
	}
	return folder.Close()
}

// OfPolicy reports whether r is the mirror that the policy names.
func (r Remote) OfPolicy() bool { return strings.HasPrefix(r.Name, policyPrefix) }

// transportConfig returns the environment that gives a clone the repository's settings
// for reaching a remote. They can hold credentials, so they stay out of arguments and files.
func (r Repo) transportConfig(ctx context.Context, remote Remote) ([]string, error) {
	if r.Root == "" {
		return nil, nil
	}
	keys := `^(url|http|credential|ssh|protocol)\.|^core\.(sshcommand|gitproxy)$`
	if remote.OfPolicy() {
		keys += `|^remote\.` + regexp.QuoteMeta(remote.URL) + `\.(url|pushurl|proxy|proxyauthmethod|uploadpack|receivepack|vcs)$`
	}
	out, err := git.Run(ctx, r.Root, "config", "-z", "--show-scope", "--get-regexp", keys)
	if git.ExitCode(err) == 1 { // none is set
		return nil, nil
	}
	var env []string
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT")) // Those that we inherit keep their places.
	for fields := strings.Split(string(out), "\x00"); len(fields) > 2; fields = fields[2:] {
		key, value, hasValue := strings.Cut(fields[1], "\n")
		if !hasValue {
			value = "true"
		}
		// The clone reads the person's own files too, and would have these twice.
		addsUp := strings.HasSuffix(key, ".extraheader") || strings.HasSuffix(key, ".helper") || strings.HasPrefix(key, "remote.")
		if scope := fields[0]; addsUp && scope != "local" && scope != "worktree" {
			continue
		}
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, value))
		count++
	}
	return append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(count)), err
}
