package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/crypto/ssh"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/home"
	"ledger-mcp/kernel"
)

// usualDiff is the size in bytes of an everyday change.
const usualDiff = 2000

func ledgerRows(s *scene) {
	project := sync.OnceValue(func() *rig.Project { return rig.New(s) })
	// versus runs the same command line on both sides.
	versus := func(rounds int, step func(w words, run func(args ...string) reply) reply) score {
		as := func(name string, program []string, prefix ...string) side {
			w := s.words("commands")
			return timed(name, func() reply {
				return step(w, func(args ...string) reply { return s.exec(command(project(), program, append(prefix, args...)...)) })
			})
		}
		return s.race(rounds, as("", []string{s.binary}), beside(s.cw, func() side { return as("cw", s.cw, "ledger") }))
	}
	// overStdio makes the same call to both servers. Their tools differ by a prefix.
	overStdio := func(rounds int, measure gauge, step func(words, caller) reply) score {
		as := func(name, prefix string, program ...string) side {
			c, w := s.connect(command(project(), program)), s.words("calls")
			return measure(name, func() reply {
				return step(w, func(tool string, args rig.Args) reply { return c.call(prefix+tool, args) })
			})
		}
		return s.race(rounds, as("", "", s.binary, "serve"), beside(s.cwMCP, func() side { return as("cw", "cw_", s.cwMCP...) }))
	}
	key := sync.OnceValue(func() ssh.Signer { return s.key(project()) })

	s.row("CLI `verify`, signed", ms, better(3.5), func() score {
		return versus(40, func(w words, run func(...string) reply) reply {
			e, encoded := s.seal(w.proposal(w.change(usualDiff)), key())
			project().Write("entry.json", string(encoded))
			return run("verify", "--file", "entry.json").want("ok", "true", "id", e.ID)
		})
	})
	s.row("CLI `propose`", ms, better(2.5), func() score {
		return versus(40, func(w words, run func(...string) reply) reply {
			e := w.proposal(w.change(usualDiff))
			return run("propose", "--from", e.From, "--to", e.To, "--title", e.Title, "--rationale", e.Rationale,
				"--files", strings.Join(e.TargetFiles, ","), "--diff", e.SuggestedDiff).want("title", e.Title).has("digest", "suggestedDiff")
		})
	})
	verifying := func(key ssh.Signer) score {
		return overStdio(1000, timed, func(w words, call caller) reply {
			e, encoded := s.seal(w.proposal(w.change(usualDiff)), key)
			return call("ledger_verify", rig.Args{"entry": jsontext.Value(encoded)}).want("ok", "true", "id", e.ID)
		})
	}
	s.row("`ledger_verify` over stdio, unsigned", ms, better(1), func() score { return verifying(nil) })
	s.row("`ledger_verify` over stdio, signed", ms, better(1), func() score { return verifying(key()) })

	n := s.size(10_000, 20)
	unsigned := sync.OnceValue(func() string { return s.fillLedger(s.TempDir(), n, nil) })
	listing := func(dir string, n int, run func(...string) reply) reply {
		return run("list", "--dir", dir).want("allOk", "true", "count", strconv.Itoa(n))
	}
	s.row("CLI `list`, "+count(n)+" unsigned entries", ms, better(5), func() score {
		return versus(7, func(_ words, run func(...string) reply) reply { return listing(unsigned(), n, run) })
	})
	s.row("CLI `list`, "+count(n)+" signed entries", ms, better(1.2), func() score {
		dir := s.fillLedger(s.TempDir(), n, key())
		return versus(7, func(_ words, run func(...string) reply) reply { return listing(dir, n, run) })
	})
	listAgain := func(_ words, call caller) reply {
		return call("ledger_list", rig.Args{"dirs": []string{unsigned()}}).want("allOk", "true", "count", strconv.Itoa(n))
	}
	s.row("`ledger_list` again in one server, "+count(n)+" entries", ms, better(8), func() score { return overStdio(7, timed, listAgain) })
	s.row("`ledger_list`, size of the reply", kb, bound(20), func() score { return overStdio(1, sized, listAgain) })
	s.row("CLI `list`, "+count(10*n)+" entries", ms, linear, func() score {
		of := func(dir string, n int) side {
			return timed(count(n), func() reply {
				return listing(dir, n, func(args ...string) reply { return s.exec(s.ours(project(), args...)) })
			})
		}
		return s.race(3, of(s.fillLedger(s.TempDir(), 10*n, nil), 10*n), of(unsigned(), n))
	})
	size := s.size(1_000_000, 5000)
	s.row("CLI `land`, a diff of "+count(10*size/1000)+" KB", ms, linear, func() score {
		return s.race(3, s.landing(10*size), s.landing(size))
	})
}

// linear is the goal for ten times the input, with room for noise.
var linear = within(12)

func homeDir(p *rig.Project) string { return filepath.Join(p.Home, ".ledger-mcp") }

// key returns the key of the project's person, which they trust.
func (s *scene) key(p *rig.Project) ssh.Signer {
	key, err := home.Home{Dir: homeDir(p)}.Signer()
	s.must(err)
	return key
}

func (w words) proposal(c change) kernel.Entry {
	return kernel.Entry{
		Header:    kernel.Header{Kind: kernel.Proposal, From: w.pick("ana", "ben", "chen") + "/shop/codex", To: "dev/billing", Title: w.title()},
		Rationale: w.text(30), TargetFiles: c.files, SuggestedDiff: c.diff,
	}
}

func (w words) review(of *kernel.Entry, verdict kernel.Verdict) kernel.Entry {
	return kernel.Entry{
		Header:   kernel.Header{Kind: kernel.Review, From: of.To, To: of.From, Target: of.ID, Verdict: verdict},
		Findings: list(w.IntN(4), func() string { return w.text(12) }),
	}
}

func (s *scene) seal(draft kernel.Entry, key ssh.Signer) (*kernel.Entry, []byte) {
	e, err := kernel.Seal(draft, time.Now(), key)
	s.must(err)
	encoded, err := e.Encode()
	s.must(err)
	return e, encoded
}

// fillLedger writes n entries to dir, and returns it: proposals with a usual diff, and a review of each.
func (s *scene) fillLedger(dir string, n int, key ssh.Signer) string {
	w := s.words("ledger", n)
	save := func(draft kernel.Entry) *kernel.Entry {
		e, encoded := s.seal(draft, key)
		s.must(os.WriteFile(filepath.Join(dir, e.ID+".json"), encoded, 0o600))
		return e
	}
	verdicts := []kernel.Verdict{kernel.Approve, kernel.Approve, kernel.Reject}
	for range n / 2 {
		save(w.review(save(w.proposal(w.change(usualDiff))), verdicts[w.IntN(len(verdicts))]))
	}
	return dir
}

// approve puts a change in the project's ledger with its approval, and returns the proposal's id.
func (s *scene) approve(c server, p *rig.Project, w words, edit change) string {
	proposal, encoded := s.seal(w.proposal(edit), s.key(p))
	_, review := s.seal(w.review(proposal, kernel.Approve), s.key(p))
	for _, entry := range [][]byte{encoded, review} {
		c.call("ledger_import", rig.Args{"text": string(entry)})
	}
	return proposal.ID
}

// prepare writes the files that the change expects to find.
func (c change) prepare(p *rig.Project) {
	for file, content := range c.before {
		p.Write(file, content)
	}
}

// lands writes the files that a change applies to, has land apply it, and checks each of them.
func (c change) lands(p *rig.Project, land func() reply) reply {
	c.prepare(p)
	r := land()
	for file, content := range c.after {
		if p.Read(file) != content {
			p.T.Fatalf("%s is not as proposed after:\n%s", file, r.Raw)
		}
	}
	return r
}

func (s *scene) landing(size int) side {
	p, w := rig.New(s), s.words("landing", size)
	edit := w.change(size)
	id := s.approve(s.serve(p, "ana"), p, w, edit)
	return timed(fmt.Sprint(count(size/1000), " KB"), func() reply {
		return edit.lands(p, func() reply { return s.exec(s.ours(p, "land", "--id", id)) })
	})
}
