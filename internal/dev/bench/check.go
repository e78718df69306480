package main

import (
	"fmt"
	"path/filepath"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
)

func checkRows(s *scene) {
	s.row("`ledger_check`'s own cost, 10,000 files", ms, better(5), func() score {
		d := s.workplace(rig.New(s), 1)
		for i := range s.size(10_000, 10) {
			d.Write(fmt.Sprintf("src/%d/%d.txt", i/20, i), d.w.text(300))
		}
		d.Git("config", "gc.auto", "0")
		d.Commit()
		d.Git("repack", "-adq")
		return s.race(10, timed("", d.check), timed("`git worktree add`", func() reply {
			dir := filepath.Join(s.TempDir(), "tree")
			defer d.Git("worktree", "remove", dir)
			return s.exec(d.Program("git", "worktree", "add", "-q", "--detach", dir))
		}))
	})
}

// addPolicy commits a policy whose one check does nothing, and has the person allow it.
func (d *workplace) addPolicy() {
	d.Write(".ledger/policy.toml", "[[check]]\nname = 'nothing'\nrun = ['true']\n")
	d.Write(".ledger/allowed_signers", "alice/* "+string(d.s.exec(d.s.ours(d.Project, "key")).Raw))
	d.Commit()
	person := rig.Attach(d.s, d.s.ours(d.Project, "serve"), probe.Options{Name: "vscode", Form: rig.Answering(rig.Args{"decision": "go"})})
	person.Call("ledger_check", d.approvedFile()).OK()
}

// approvedFile returns the arguments that check a new, approved proposal, whose tree has not passed.
func (d *workplace) approvedFile() rig.Args {
	diff := rig.AddFile(unique(), d.text(300))
	id := d.ben.call("ledger_propose", rig.Args{"to": "any", "title": d.w.title(), "rationale": d.text(20), "diff": diff}).Get("id")
	d.s.exec(d.s.ours(d.Project, "review", "--agent", "cat", "--target", id, "--verdict", "approved"))
	return rig.Args{"id": id, "wait": 100}
}

func (d *workplace) check() reply {
	d.hasPolicy.Do(d.addPolicy)
	return d.call("ledger_check", d.approvedFile()).want("status", "passed").lacks("checks.0.reused")
}
