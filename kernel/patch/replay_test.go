package patch_test

import (
	"crypto/sha1"
	"fmt"
	"testing"

	"ledger-mcp/kernel/patch"
)

func TestWithoutIndexPicksNoTwin(t *testing.T) {
	const twins = "x\nold\ny\nx\nold\ny\n"
	id := sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(twins), twins))
	p, err := patch.Parse(fmt.Sprintf("diff --git a/f b/f\nindex %x..1234567 100644\n--- a/f\n+++ b/f\n@@ -4,3 +4,3 @@\n x\n-old\n+new\n y\n", id))
	if err != nil {
		t.Fatal(err)
	}
	read := func(string) (*patch.File, error) { return &patch.File{Data: twins, Mode: patch.Regular}, nil }
	if changes, err := p.WithoutIndex().Apply(read); err == nil {
		t.Errorf("it was placed: %v", changes)
	}
	if changes, err := p.Apply(read); len(changes) != 1 {
		t.Errorf("the patch itself has lost its index line: %v", err)
	}
	balance, known := p.Balance()
	for after, same := range map[string]bool{"above\r\nnew\r\n": true, "new\nabove": true, "above\nnewer\n": false, "above\nnew\nnew\n": false} {
		if !known || (patch.BalanceOf("above\nold\n", after) == balance) != same {
			t.Errorf("the balance of a change to %q", after)
		}
	}
}
