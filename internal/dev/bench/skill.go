package main

import (
	"fmt"
	"strconv"

	"ledger-mcp/internal/dev/rig"
)

func skillRows(s *scene) {
	n := s.size(1000, 5)
	s.row("what a search of "+count(n)+" skills adds to the command's start", ms, bound(10), func() score {
		p, w := rig.New(s), s.words("skill queries")
		descriptions := s.fillSkills(p, n)
		r := s.race(40, timed("", func() reply {
			return s.exec(s.ours(p, "skill", "search", "--json", w.term(w.pick(descriptions...)))).has("hits.0.name")
		}), timed("start", func() reply { return s.exec(s.ours(p, "--version")).says("ledger-mcp") }))
		return score{ours: r.ours - r.theirs}
	})
}

// fillSkills indexes a repository of n skills in the project's home, and returns their descriptions.
func (s *scene) fillSkills(p *rig.Project, n int) []string {
	source, w := p.Sibling("skills"), s.words("skills", n)
	descriptions := list(n, func() string { return w.text(35) })
	for i, description := range descriptions {
		name := fmt.Sprintf("%s-%s-%d", w.pick(vocabulary...), w.pick(vocabulary...), i)
		source.Write("skills/"+name+"/SKILL.md", fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n\n%s\n", name, description, w.text(600)))
	}
	source.Commit()
	s.exec(s.ours(p, "skill", "index", source.Dir, "--commit", source.Git("rev-parse", "HEAD"), "--origin", "bench", "--json")).
		want("items", strconv.Itoa(n))
	return descriptions
}
