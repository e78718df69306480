package main

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/policy"
)

func auditRows(s *scene) {
	n := s.size(1000, 5)
	landed := sync.OnceValue(func() *rig.Project { return s.fillLanded(n) })
	ours := timed("", func() reply {
		return s.exec(s.ours(landed(), "audit", "--json", fmt.Sprintf("main~%d..main", n))).want("failed", "0", "commits."+strconv.Itoa(n-1)+".status", "passed")
	})
	s.row("`audit` of "+count(n)+" landed commits", ms, goal{gain: 10, bound: 600}, func() score {
		return s.race(5, ours, beside(s.gittuf, func() side { return s.gittufSide(n) }))
	})
	s.row("the same, beside reading those commits' blobs", ms, goal{}, func() score {
		p := landed()
		blobs := p.Git("rev-list", "--objects", "--no-object-names", "--filter=object:type=blob", "main")
		return s.race(9, ours, timed("git cat-file", func() reply {
			cmd := p.Program("git", "cat-file", "--batch", "--buffer")
			cmd.Stdin = strings.NewReader(blobs)
			return s.exec(cmd).says(" blob ")
		}))
	})
	s.row("`audit` of the last of them", ms, goal{}, func() score {
		return s.race(9, timed("", func() reply {
			return s.exec(s.ours(landed(), "audit", "--json", "main^..main")).want("commits.0.status", "passed")
		}), side{})
	})
}

// An importStream is input for git fast-import.
type importStream struct{ strings.Builder }

func (i *importStream) commit(branch, message string, files map[string]string) {
	fmt.Fprintf(i, "commit refs/heads/%s\ncommitter Alice <alice@example.com> 1700000000 +0000\ndata %d\n%s\n", branch, len(message), message)
	for name, text := range files {
		fmt.Fprintf(i, "M 100644 inline %s\ndata %d\n%s\n", name, len(text), text)
	}
}

// landOn adds a commit for each change, with the given messages, to a branch whose first commit has the files as they were.
func (s *scene) landOn(p *rig.Project, branch string, first map[string]string, changes []change, messages []string) {
	var stream importStream
	stream.commit(branch, "Start", first)
	for i, c := range changes {
		stream.commit(branch, messages[i], c.after)
	}
	s.fastImport(p, &stream)
}

func (s *scene) fastImport(p *rig.Project, stream *importStream) {
	cmd := p.Program("git", "fast-import", "--quiet", "--force")
	cmd.Stdin = strings.NewReader(stream.String())
	s.exec(cmd)
}

// distinctChanges returns n everyday changes that share no file, and all their files as they are before.
func (s *scene) distinctChanges(n int) (changes []change, before map[string]string) {
	w, before := s.words("landed", n), map[string]string{}
	for len(changes) < n {
		c, fresh := w.change(usualDiff), true
		for name := range c.before {
			fresh = fresh && before[name] == ""
		}
		if fresh && len(c.files) == len(c.before) {
			changes = append(changes, c)
			maps.Copy(before, c.before)
		}
	}
	return changes, before
}

// fillLanded returns a fresh clone in which n proposals have landed. Each has an
// approval, a check and a landing record, which a commit of its own published.
// None has a base, so each hunk is placed by its context, as after a rebase.
func (s *scene) fillLanded(n int) *rig.Project {
	p, w, now := rig.New(s), s.words("proposals"), time.Now()
	changes, first := s.distinctChanges(n)
	var authors [2]kernel.Author
	for i, name := range []string{"alice", "bob"} {
		_, key, err := ed25519.GenerateKey(nil)
		s.must(err)
		authors[i] = kernel.Author{From: name + "/app/codex", Key: rig.Value(ssh.NewSignerFromKey(key))}
		first[policy.SignersFile] += name + "/* " + string(ssh.MarshalAuthorizedKey(authors[i].Key.PublicKey()))
	}
	first[policy.File] = "mirror = 'origin'\n[[check]]\nname = 'test'\nrun = ['true']\n"
	proposals, messages := make([]*kernel.Entry, n), make([]string, n)
	for i, c := range changes {
		var err error
		proposals[i], _, err = kernel.NewProposal(kernel.ProposalDraft{To: "any", Title: w.title(), Rationale: w.text(40), Diff: c.diff}, authors[0], now)
		s.must(err)
		messages[i] = fmt.Sprintf("%s\n\n%s\n\nLedger-Proposal: %s\nReviewed-by: %s\n", proposals[i].Title, proposals[i].Prose(), proposals[i].Digest, authors[1].From)
	}
	s.landOn(p, "main", first, changes, messages)

	var evidence importStream
	for i, line := range strings.Split(p.Git("log", "--reverse", "--format=%H %T", "main"), "\n")[1:] {
		proposal := proposals[i]
		commit, tree, _ := strings.Cut(line, " ")
		review, _, err := kernel.NewReview(kernel.ReviewDraft{Proposal: proposal, Verdict: kernel.Approve, Findings: []string{w.text(12)}}, authors[1], now)
		s.must(err)
		check := policy.Run{Name: "test", Tree: tree, Command: `["true"]`, Status: policy.Passed}.Draft(proposal.Digest)
		landing := kernel.RecordDraft{Type: kernel.Landing, Proposal: proposal.Digest, Details: map[string]string{"commit": commit, "tree": tree, "branch": "main"}}
		files := map[string]string{}
		for dir, entries := range map[string][]*kernel.Entry{
			"ledger/":  {proposal, review},
			"records/": {rig.Value(kernel.NewRecord(check, authors[0], now)), rig.Value(kernel.NewRecord(landing, authors[0], now))},
		} {
			for _, e := range entries {
				files[dir+e.ID+".json"] = string(rig.Value(e.Encode()))
			}
		}
		evidence.commit("ledger-mcp", "Publish", files)
	}
	s.fastImport(p, &evidence)
	p.Git("repack", "-a", "-d", "-f", "-q") // as a forge does
	clone := p.In(filepath.Join(s.TempDir(), "clone"))
	p.Git("clone", "-q", "--no-local", p.Dir, clone.Dir)
	return clone
}

// gittufSide has gittuf protect a branch of the same n commits, record each of them, and verify the branch.
func (s *scene) gittufSide(n int) side {
	p, key := rig.New(s), filepath.Join(s.TempDir(), "key")
	_, private, err := ed25519.GenerateKey(nil)
	s.must(err)
	public := rig.Value(ssh.NewPublicKey(private.Public()))
	s.must(os.WriteFile(key, pem.EncodeToMemory(rig.Value(ssh.MarshalPrivateKey(private, ""))), 0o600))
	s.must(os.WriteFile(key+".pub", ssh.MarshalAuthorizedKey(public), 0o600))
	p.Git("config", "gpg.format", "ssh")
	p.Git("config", "user.signingKey", key)
	gittuf := func(args ...string) reply { return s.exec(command(p, s.gittuf, args...)) }
	gittuf("trust", "init", "-k", key)
	gittuf("trust", "add-policy-key", "-k", key, "--policy-key", key+".pub")
	gittuf("policy", "init", "-k", key)
	gittuf("policy", "add-key", "-k", key, "--public-key", key+".pub")
	gittuf("policy", "add-rule", "-k", key, "--rule-name", "main", "--rule-pattern", "git:refs/heads/main", "--authorize", ssh.FingerprintSHA256(public))
	gittuf("policy", "stage", "--local-only")
	gittuf("policy", "apply", "--local-only")
	changes, first := s.distinctChanges(n)
	s.landOn(p, "all", first, changes, list(n, s.words("titles").title))
	for _, commit := range strings.Fields(p.Git("rev-list", "--reverse", "all"))[1:] {
		p.Git("update-ref", "refs/heads/main", commit)
		gittuf("rsl", "record", "main", "--local-only", "--skip-duplicate-check")
	}
	p.Git("repack", "-a", "-d", "-f", "-q")
	return timed("gittuf `verify-ref`", func() reply { return gittuf("verify-ref", "main") })
}
