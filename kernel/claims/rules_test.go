package claims_test

import (
	"fmt"
	"strings"
	"testing"

	"ledger-mcp/kernel/claims"
	"ledger-mcp/kernel/digest"
	st "ledger-mcp/kernel/state/statetest"
)

func TestAClaimsStatusFollowsItsEvidence(t *testing.T) {
	// Each case follows event 1, the claim A, and event 2, the claim B.
	proof, source, computation, counter := evidence("A", "proof"), evidence("A", "source"), evidence("A", "computation"), evidence("A", "counterexample")
	for _, c := range []struct {
		want   string
		events []string
	}{
		{"conjectural", []string{proof, retract(3)}},
		{"proof-recorded", []string{source, proof}},
		{"proof-recorded", []string{proof, review(3, "fail"), retract(4)}},
		{"source-recorded", []string{proof, review(3, "conditional"), source}},
		{"computation-recorded", []string{computation}},
		{"counterexample-recorded", []string{computation, counter}},
		{"counterexample-recorded", []string{proof, review(3, "fail"), counter}},
		{"disputed", []string{source, counter}},
		{"conditional", []string{counter, review(3, "conditional")}},
		{"conditional", []string{proof, review(3, "pass"), review(3, "conditional")}},
		{"conditional", []string{claim("A", "B"), proof, evidence("B", "computation")}},
		{"conditional", []string{claim("A", "B"), computation}},
		{"proof-recorded", []string{claim("A", "B"), proof, evidence("B", "source")}},
		{"incomplete", []string{proof, review(3, "fail")}},
		{"stale", []string{proof, claim("A")}},
		{"stale", []string{claim("A", "B"), proof, claim("B")}},
		{"source-recorded", []string{proof, with(source, `"supersedes":["E000003"]`)}},
	} {
		p := newProject(t).record(claim("A"), claim("B")).record(c.events...)
		if statuses, _ := p.ledger().Status(p); statuses[0].Status != c.want {
			t.Errorf("after %s:\n got %s, want %s", c.events, statuses[0].Status, c.want)
		}
	}
}

func TestEvidenceGoesStaleWithItsFiles(t *testing.T) {
	p := newProject(t).record(with(claim("A"), `"statement_artifact":{"path":"proofs/old.md"}`), evidence("A", "proof"), review(2, "pass"))
	p.write("a.txt", "edited")
	delete(p.MapFS, "b.txt")
	statuses, stale := p.ledger().Status(p)
	st.Equal(t, statuses, []claims.ClaimStatus{{ID: "A", Revision: 1, Status: "stale", Statement: "It holds.", Stale: []string{"E000002"}}})
	st.Equal(t, stale, []claims.StalePin{
		{Event: "E000002", Claim: "A", Path: "a.txt", Reason: "changed"}, {Event: "E000003", Claim: "A", Path: "b.txt", Reason: "missing"},
	})
	p.write("b.txt", "b")
	st.Equal(t, p.try(review(2, "pass")), "claim-stale-evidence /proposals/0/payload/evidence")
	p.write("proofs/old.md", "reworded")
	st.Equal(t, p.try(evidence("A", "proof")), "claim-stale-statement /proposals/0/payload/claim")
}

// A refusal is the proposals of one batch, and its faults with pointers into the last one's payload.
type refusal struct {
	want      string
	proposals []string
}

func refused(want string, proposals ...string) refusal { return refusal{want, proposals} }

func (p project) wantRefusals(cases ...refusal) {
	p.t.Helper()
	for _, c := range cases {
		got := strings.ReplaceAll(p.try(c.proposals...), fmt.Sprintf("/proposals/%d/payload", len(c.proposals)-1), "")
		if strings.TrimSpace(got) != c.want {
			p.t.Errorf("%s:\n got %s\nwant %s", c.proposals, got, c.want)
		}
	}
}

func TestRulesOfClaimsEvidenceAndReviews(t *testing.T) {
	pinning := func(pin string) string {
		return proposal("evidence", `"claim":"A","kind":"proof","artifacts":[%s]`, pin)
	}
	newProject(t).record(claim("A"), claim("B", "A"), claim("C", "B"), evidence("A", "proof")).wantRefusals(
		refused("claim-unknown-reference /dependencies/1", claim("D", "A", "X")),
		refused("claim-cycle /dependencies/0", claim("A", "C")),
		refused("claim-reason-required", proposal("claim", `"id":"A"`)),
		refused("claim-unknown-reference /claim", evidence("X", "proof")),
		refused("claim-no-artifact", pinning("")),
		refused("pin-missing /artifacts/0/path", pinning(`{"path":"none.txt"}`)),
		refused("pin-mismatch /artifacts/0/sha256", pinning(`{"path":"a.txt","sha256":"00"}`)),
		refused("pin-in-ledger /artifacts/0/path", pinning(`{"path":".MATHBOX/events/000001.json"}`)),
		refused("packet-escaping-path /artifacts/0/path", pinning(`{"path":"../a.txt"}`)),
		refused("claim-other-evidence /supersedes/0", with(evidence("B", "proof"), `"supersedes":["E000004"]`)),
		refused("claim-inactive /supersedes/0", retract(4), with(evidence("A", "proof"), `"supersedes":["E000004"]`)),
		refused("claim-inactive /evidence", retract(4), review(4, "pass")),
		refused("claim-self-review /independent", with(review(4, "pass"), `"independent":true`)),
		refused("claim-unknown-reference /evidence", review(1, "pass")),
		refused("claim-inactive /target", retract(4), retract(4)),
		refused("claim-unknown-reference /target", retract(1)),
		refused("packet-generated-field /event_id", with(claim("D"), `"event_id":"E000009"`)),
		refused("packet-bad-number /size", with(claim("D"), `"size":1e999`)),
		refused("packet-unknown-alias /target", proposal("retract", `"target":{"$event":"x"}`)),
	)
}

func TestRulesOfRoutesProgramsAndRuns(t *testing.T) {
	const base = `"base_event":"E000001","base_revision":"r1"`
	route := func(id, claim, mechanism string) string {
		return proposal("route", `"id":%q,"claim":%q,"mechanism":%q,"gain":2.0,"cost":1`, id, claim, mechanism)
	}
	run := func(id, route string) string {
		return proposal("route-run", `"id":%q,"route":%q,"program":"P",%s`, id, route, base)
	}
	result := func(run, outcome string) string { return proposal("run-result", `"run":%q,"outcome":%q`, run, outcome) }
	reconcile := func(route, decision, results string) string {
		return proposal("route-reconcile", `"route":%q,"decision":%q,"results":[%s],%s`, route, decision, results, base)
	}
	closeRoute, closeProgram := proposal("route-result", `"route":"R"`), proposal("program-result", `"program":"P"`)
	const won, lost = `"E000009"`, `"E000010"`
	p := newProject(t).record(
		claim("A"), claim("B", "A"), claim("Other"), route("R", "A", "induction"), route("Aside", "Other", "search"),
		proposal("program", `"id":"P","goal":"B",%s`, base), run("r1", "R"), run("r2", "R"), result("r1", "success"), result("r2", "failure"),
	)
	p.wantRefusals(
		refused("claim-duplicate-id /id", route("R", "A", "new")),
		refused("route-repeated-mechanism /mechanism", route("R2", "A", "induction")),
		refused("route-out-of-scope /resolves/1", with(route("R2", "B", "new"), `"resolves":["A","Other"]`)),
		refused("route-own-prerequisite /prerequisites/0", with(route("R2", "B", "new"), `"prerequisites":["B"]`)),
		refused("route-bad-reopen /reopens", closeRoute, with(route("R2", "A", "new"), `"reopens":"E000011"`)),
		refused("route-closed /route", closeRoute, run("r3", "R")),
		refused("route-out-of-scope /route", run("r3", "Aside")),
		refused("claim-unknown-reference /base_event", proposal("program", `"id":"Q","goal":"A","base_event":"E000099"`)),
		refused("route-still-open /program", run("r3", "R"), closeProgram),
		refused("route-closed /program", closeProgram, proposal("program-observation", `"program":"P"`)),
		refused("route-closed /run", proposal("run-observation", `"run":"r1"`)),
		refused("route-conflicts-required /conflicts", reconcile("R", "continue", won+","+lost)),
		refused("route-already-reconciled /results", reconcile("R", "continue", won), reconcile("R", "continue", won)),
		refused("route-foreign-result /results/0", reconcile("Aside", "continue", won)),
		refused("route-foreign-result /results/0", strings.Replace(reconcile("R", "continue", won), "r1", "r2", 1)),
		refused("route-still-open /decision", reconcile("R", "late-agree", won)),
	)
	p.record(reconcile("R", "success", won), reconcile("R", "late-agree", lost), with(route("R2", "A", "induction"), `"reopens":"E000011"`), closeProgram)
	st.Equal(t, p.ledger().Head().ID(), "E000014")
}

func TestAManifestPinsItsInputsAndOutputs(t *testing.T) {
	manifest := fmt.Sprintf(`{"claim_id":"A","declared_results":["b.txt"],
		"input_artifacts":[{"path":"a.txt","sha256":%[1]q,"sha256_after":%[1]q}],
		"outputs":[{"path":"b.txt","kind":"result","sha256":%[2]q}]}`, digest.Hex("a"), digest.Hex("b"))
	computation := proposal("evidence", `"claim":"A","kind":"computation","manifest":{"path":"run.json"}`)
	p := newProject(t).record(claim("A"))
	for old, spoilt := range map[string]string{`"A"`: `"B"`, `_after":"`: `_after":"0`, `"result"`: `"log"`, `{`: `[`} {
		p.write("run.json", strings.Replace(manifest, old, spoilt, 1))
		p.wantRefusals(refused("pin-bad-manifest /manifest", computation))
	}
	p.write("run.json", manifest)
	p.record(computation).write("b.txt", "another result")
	_, stale := p.ledger().Status(p)
	st.Equal(t, stale, []claims.StalePin{{Event: "E000002", Claim: "A", Path: "b.txt", Reason: "changed"}})
}
