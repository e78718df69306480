// Package skills has the verbs that index, search and install skills that are pinned by hash.
package skills

import (
	"cmp"
	"context"

	"ledger-mcp/internal/skills"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/skill"
)

// Search is the family's one tool.
var Search = verb.NewTool("skill_search", verb.ReadOnly, search)

// Family returns the toolset skills.
func Family() verb.Family { return verb.Family{Toolset: "skills", Tools: []verb.AnyTool{Search}} }

// openLibrary returns the person's catalogues, as seen from the project if there is one.
func openLibrary(c *verb.Call) (skills.Library, error) {
	home, err := c.Home()
	library := skills.Library{Home: home}
	if project, err := c.Project(); err == nil {
		library.Project = project.Root
	}
	return library, err
}

// Hits is a page of a search of the catalogues, best first.
type Hits struct {
	Hits []Hit  `json:"hits"`
	Next string `json:"next_cursor,omitzero"`
}

// Hit is a skill or agent that was found.
type Hit struct {
	Name           string     `json:"name"`
	Type           skill.Type `json:"type"`
	Origin         string     `json:"origin"`
	Description    string     `json:"description"`
	HarnessSupport []string   `json:"harness_support"`
	Installed      bool       `json:"installed"`
	// Install is the command for the person to run, if it is not installed.
	Install string `json:"install,omitzero"`
}

// SearchArgs are the arguments of skill_search.
type SearchArgs struct {
	Query  string `json:"query"`
	Limit  int    `json:"limit"`
	Cursor string `json:"cursor"`
}

func search(_ context.Context, c *verb.Call, args SearchArgs) (*Hits, error) {
	library, err := openLibrary(c)
	if err != nil {
		return nil, err
	}
	found, err := library.List(func(items []skill.Item) []skill.Item { return skill.Search(items, args.Query) })
	if err != nil {
		return nil, err
	}
	hits, next, err := verb.Page(c.Budget, found, args.Cursor, cmp.Or(args.Limit, 10), func(it skills.Listing) Hit {
		hit := Hit{
			Name: it.Name, Type: it.Type, Origin: it.Origin, HarnessSupport: it.HarnessSupport, Installed: it.Installed,
			Description: c.Quote("catalogue "+it.Origin, it.Description),
		}
		if !it.Installed {
			hit.Install = "ledger-mcp skill install " + it.Ref
		}
		return hit
	})
	return verb.Succeeded(Hits{hits, next}, err)
}
