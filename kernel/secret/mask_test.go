package secret

import (
	"slices"
	"strings"
	"testing"
)

func diffFields(t *testing.T, diff string) []Field {
	t.Helper()
	fields, err := DiffFields("diff", diff)
	if err != nil {
		t.Fatal(err)
	}
	return fields
}

func TestAFindingInADiffIsPlacedInItsFile(t *testing.T) {
	diff := strings.ReplaceAll(`A message
with §
--- a/app.env
+++ b/app.env
@@ -1,1 +1,3 @@
 a
+b
+§
@@ -10,3 +99,2 @@ §
 c
-§
 §
--- /dev/null
+++ b/new.env
@@ -0,0 +1,2 @@
+d
+§
`, "§", "PASSWORD="+fake(12))
	var places []string
	for _, f := range Scan(diffFields(t, diff)...) {
		places = append(places, f.Place())
	}
	want := []string{"diff, line 2", "app.env, line 3", "app.env, in a header of its diff", "app.env, removed line 11", "app.env, line 13", "new.env, line 2"}
	if !slices.Equal(places, want) {
		t.Errorf("got %q, want %q", places, want)
	}
}

func TestExcerptsShowEachFindingOfALongLine(t *testing.T) {
	filler := strings.Repeat("é ", 500)
	fields := []Field{
		{Name: "title", Text: "Use " + fake(12)},
		{Name: "body", Text: filler + "DB_PASSWORD=" + fake(12) + " " + filler + "API_KEY=" + fake(24) + " end"},
	}
	view := NewView(fields...)
	got := view.Excerpts(Scan(fields...))
	if len(got) != 2 || !strings.Contains(got[0].Text, " DB_PASSWORD=[hidden] é") || !strings.HasSuffix(got[1].Text, " API_KEY=[hidden] end") {
		t.Fatalf("the excerpts are %+v", got)
	}
	if first := got[0].Text; len(first) > 300 || !strings.HasPrefix(first, "…") || !strings.HasSuffix(first, "…") || strings.Contains(first, "\ufffd") {
		t.Errorf("the long line is cut to %q", first)
	}
	if title := view.Masked(0); title != "Use [hidden]" {
		t.Errorf("the title is shown as %q", title)
	}
}

func TestAProposalIsMaskedByItsFilesNames(t *testing.T) {
	const template = "Subject: Use §\n\n--- /dev/null\n+++ b/db_password.txt\n@@ -0,0 +1 @@\n+§\n--- a/notes\n+++ b/notes\n@@ -1 +1 @@\n-a\n+§\n-- \n2.39\n"
	title, got, hid := MaskProposal("Add "+fake(14), "It is "+fake(14)+"\n", strings.ReplaceAll(template, "§", fake(14)))
	if want := strings.ReplaceAll("It is §\n"+template, "§", hidden); got != want || title != "Add "+hidden || !hid {
		t.Errorf("got %q, %q, %v", title, got, hid)
	}
	if _, got, hid := MaskProposal("", "", "no diff\n"); got != "no diff\n" || hid {
		t.Errorf("got %q, %v", got, hid)
	}
}
