package packet_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
)

func TestPacketsReadTheSameHoweverTheyCome(t *testing.T) {
	t.Parallel()
	const content = "π\n```json\n{}\n```\n"
	packet := rig.FirstPacket("A", content)
	reply := "A draft:\n```json\n{}\n```\nNot applied yet.\n\n```json\n" + packet + "\n```\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(reply, "\n", "\r\n"))
	rig.Must(t, err)
	call := func(p *rig.Project, args rig.Args) rig.JSON { return p.Serve("codex").Call("packet_ingest", args) }
	for name, ingest := range map[string]func(*rig.Project) rig.JSON{
		"object":         func(p *rig.Project) rig.JSON { return call(p, rig.Args{"packet": jsontext.Value(packet)}) },
		"object as text": func(p *rig.Project) rig.JSON { return call(p, rig.Args{"packet": packet, "file": nil}) },
		"chat reply":     func(p *rig.Project) rig.JSON { return call(p, rig.Args{"text": reply}) },
		"UTF-16 file":    func(p *rig.Project) rig.JSON { p.Write("r.md", utf16); return call(p, rig.Args{"file": "r.md"}) },
		"standard input": func(p *rig.Project) rig.JSON { return p.Pipe("\ufeff"+reply, "ingest", "-", "--json").Want(0).JSON() },
	} {
		t.Run(name, func(t *testing.T) {
			p := rig.NewWithClaims(t)
			ingest(p).OK().Want("events.1.event_id", "E000002", "artifacts.0", "notes/A.md", "index", "notes/index.md", "unverified_existing_pins.0", "src/a.go")
			if got := p.Read("notes/A.md") + p.Read("notes/index.md"); got != content+"# Notes\n- A\n" {
				t.Errorf("wrote %q", got)
			}
			rig.Contains(t, p.Read(".mathbox/events/000001.json"), " 1.0,", " 1e-07,", " 12345678901234567890123\n")
		})
	}
}

func TestPacketTools(t *testing.T) {
	t.Parallel()
	rig.New(t).Serve("codex").Call("claim_status", nil).Refused("claims-no-ledger")
	p := rig.NewWithClaims(t)
	p.Run("claim", "init").Want(1, "claims-ledger-exists")
	s := p.Serve("codex")
	s.Call("packet_base", nil).Want("base", `{"event_id":null,"event_sha256":null}`, "policy.artifact_roots.0", "notes", "indexes.0.tail", "# Notes\n", "claims", "[]")
	packet := rig.FirstPacket("A", "text\n")
	s.Call("packet_ingest", nil).Refused("invalid-argument", "exactly one")
	s.Call("packet_ingest", rig.Args{"text": packet, "file": "x"}).Refused("invalid-argument", "exactly one")
	s.Call("packet_ingest", rig.Args{"file": "../x"}).Refused("unsafe-path", "file")
	s.Call("packet_ingest", rig.Args{"file": p.Path("gone.json")}).Refused("not-found", `"gone.json"`)
	s.Call("packet_ingest", rig.Args{"text": packet[:200]}).Refused("bad-json", "cut off")
	s.Call("packet_ingest", rig.Args{"text": packet, "dry_run": true}).OK().Want("dry_run", "true").WantNo("base")
	faulty := strings.NewReplacer(`"level":"l"`, `"level":" "`, "notes/A.md", "src/A.md").Replace(packet)
	s.Call("packet_ingest", rig.Args{"text": faulty}).Refused("packet-bad-shape", "must not be blank", "1 more").
		Want("faults.0.pointer", "/proposals/0/payload/level", "faults.1.code", "packet-outside-policy").WantNo("events")
	p.Pipe(faulty, "ingest", "-").Want(1, "- /artifacts/0/path: ", "packet-outside-policy")
	if _, err := os.Stat(p.Store()); err == nil {
		t.Error("refusals and a dry run made a store")
	}

	head := s.Call("packet_ingest", rig.Args{"text": packet}).OK().Get("base")
	s.Call("packet_ingest", rig.Args{"text": packet}).Refused("packet-already-applied", "E000001 to E000002")
	s.Call("packet_base", nil).Want("base", head, "indexes.0.tail", "- A\n", "claims", `["A"]`)
	s.Call("claim_status", nil).Want("stale", "false", "claims.0.status", "proof-recorded",
		"claims.0.statement", `<untrusted from=".mathbox">Retries are bounded.</untrusted>`)
	s.Call("search", rig.Args{"query": "retries bounded", "file": "notes"}).Want("hits.0.kind", "packet", "hits.0.id", "E000002")
	p.Run("log", "--json").Want(0, "packet.ingested", "codex")

	p.Write("src/a.go", "package b\n")
	s.Call("claim_status", rig.Args{"claim": "A"}).OK().Want("stale", "true", "claims.0.status", "stale", "stale_pins.0.path", "src/a.go")
	s.Call("claim_status", rig.Args{"claim": "Z"}).Refused("not-found")
	p.Run("claim", "status", "--json").Want(1).JSON().Want("ok", "true", "stale", "true")
	p.Pipe(strings.Replace(rig.EvidenceProposal("A", "src/a.go"), `"kind"`, `"supersedes":["E000002"],"kind"`, 1), "claim", "record", "-").Want(0, "E000003")
	p.Run("claim", "status").Want(0, "proof-recorded")
	p.Run("check").Want(0)
}

func TestLongClaimListsAreCappedOrPaged(t *testing.T) {
	t.Parallel()
	const n = 200
	p := rig.NewWithClaims(t)
	s := p.Serve("codex")
	var proposals []string
	for i := range n {
		id := fmt.Sprintf("C%079d", i)
		proposals = append(proposals, rig.ClaimProposal(id), rig.EvidenceProposal(id, "src/a.go"))
	}
	batch := "[" + strings.Join(proposals, ",") + "]"
	p.Pipe(batch, "claim", "record", "-", "--dry-run", "--json").Want(0).JSON().Want("events.399.payload.kind", "proof")
	s.Call("claim_record", rig.Args{"proposals": jsontext.Value(batch)}).OK().Want("events.7.event_id", "E000008", "events_omitted", "392").WantLen("events", 8)
	again := s.Call("claim_record", rig.Args{"proposals": jsontext.Value(batch)}).Refused("claim-reason-required")
	again.Want("faults_omitted", fmt.Sprint(n-len(again.At("faults").Items())))

	p.Write("src/a.go", "package b\n")
	for tool, lists := range map[string][]string{"claim_status": {"claims", "stale_pins"}, "packet_base": {"claims"}} {
		seen, pages := map[string]bool{}, 0
		for args := (rig.Args{}); pages == 0 || args["cursor"] != ""; pages++ {
			page := s.Call(tool, args).OK()
			for _, list := range lists {
				for _, item := range page.At(list).Items() {
					seen[item.String()] = true
				}
			}
			args["cursor"] = page.Get("next_cursor")
		}
		if len(seen) != n*len(lists) || pages < 2 {
			t.Errorf("%s gave %d rows in %d pages", tool, len(seen), pages)
		}
	}
}

func TestOfIngestsAtOnceOneWins(t *testing.T) {
	t.Parallel()
	for range 3 {
		p := rig.NewWithClaims(t)
		var servers []*rig.Server
		var results []func() rig.JSON
		for range 3 {
			servers = append(servers, p.Serve("codex"))
		}
		for i := range 6 { // two in each process
			results = append(results, servers[i%3].Go("packet_ingest", rig.Args{"text": rig.FirstPacket(fmt.Sprint("C", i), "text\n")}))
		}
		var winners []string
		for i, wait := range results {
			if r := wait(); r.Get("ok") == "true" {
				winners = append(winners, fmt.Sprint("C", i))
			} else {
				r.Refused("packet-stale-base")
			}
		}
		notes, _ := os.ReadDir(p.Path("notes"))
		if len(winners) != 1 || len(notes) != 2 || p.Read("notes/index.md") != "# Notes\n- "+winners[0]+"\n" {
			t.Fatalf("winners %q, notes %v", winners, notes)
		}
		servers[0].Call("packet_base", nil).Want("base.event_id", "E000002", "claims.0", winners[0])
	}
}

func TestPacketsAreScreenedForSecrets(t *testing.T) {
	t.Parallel()
	p := rig.NewWithClaims(t)
	s := p.Serve("codex")
	token := "ghp_" + "x7Kq2mVb9RtY4nLp" + "8WcZ3dHs6FjA1gUe5oNi"
	for _, member := range []string{`"` + token + `":1`, `"db_password":"` + token[6:24] + `"`} {
		proposal := strings.Replace(rig.ClaimProposal("A"), `"regime"`, member+`,"regime"`, 1)
		s.Call("claim_record", rig.Args{"proposals": jsontext.Value("[" + proposal + "]")}).Refused("secret-detected", "proposals/0/payload/")
	}
	escaped := strings.Replace(rig.FirstPacket("A", "One.\nUse "+token+"\n"), "ghp_", `\u0067hp_`, 1)
	refusal := s.Call("packet_ingest", rig.Args{"text": escaped}).Refused("secret-detected", "artifacts/0/content, line 2")
	rig.Absent(t, p.Dir, token[6:24])
	p.Decide(refusal.Get("question"), "go")
	s.Call("packet_ingest", rig.Args{"text": escaped, "dry_run": true}).OK()
	s.Call("packet_ingest", rig.Args{"text": escaped}).OK()
	rig.Contains(t, p.Read("notes/A.md"), token)
}

func TestNoIngestWithoutAJournalToRecordIt(t *testing.T) {
	t.Parallel()
	p := rig.NewWithClaims(t)
	p.Write("blocker", "")
	p.Commit()
	p.Pipe(rig.FirstPacket("A", "text\n"), "ingest", "-", "--store", p.Path("blocker/store")).Want(1, "blocker")
	if changes := p.Git("status", "--porcelain"); changes != "" {
		t.Error(changes)
	}
}

func TestPacketToolsKeepTheirShareOfTheToolList(t *testing.T) {
	t.Parallel()
	list, err := rig.New(t).ServeWith(probe.Options{Name: "codex"}).Request(t.Context(), "tools/list", probe.Object{})
	rig.Must(t, err)
	count, size := 0, 0
	for _, tool := range (rig.JSON{T: t, Raw: list}).At("tools").Items() {
		if name := tool.Get("name"); strings.HasPrefix(name, "packet_") || strings.HasPrefix(name, "claim_") {
			count, size = count+1, size+len(tool.Raw)+len(",")
		}
	}
	t.Log(size, "bytes")
	if count != 4 || size > 2200 {
		t.Errorf("%d tools take %d bytes", count, size)
	}
}

// Each "$" line of the manual's example must print what follows it. A line "…" stands for any lines.
func TestThePacketsExample(t *testing.T) {
	t.Parallel()
	shell, p := rig.Need(t, "sh"), rig.New(t)
	page := p.In(rig.Module()).Read("docs/packets.md")
	p.Write("reply.md", regexp.MustCompile("(?s)````markdown\n(.*?)````").FindStringSubmatch(page)[1])
	bin := t.TempDir()
	rig.Must(t, os.Symlink(rig.Binary(t), filepath.Join(bin, "ledger-mcp")))
	ran := 0
	for _, block := range regexp.MustCompile("(?s)```console(\n.*?)\n```").FindAllStringSubmatch(page, -1) {
		for _, step := range strings.Split(block[1], "\n$ ")[1:] {
			command, want, _ := strings.Cut(step+"\n", "\n")
			got, err := p.Program(shell, "-c", `PATH="$0:$PATH"; `+command, bin).CombinedOutput()
			pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(want), "…\n", "(?s:.*\n)") + "$"
			if ran++; err != nil || !regexp.MustCompile(pattern).Match(got) {
				t.Fatalf("$ %s\n%s%v\nwant:\n%s", command, got, err, want)
			}
		}
	}
	if ran < 9 {
		t.Errorf("only %d commands ran", ran)
	}
}
