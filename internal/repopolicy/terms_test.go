package repopolicy_test

import (
	"strings"
	"testing"

	"ledger-mcp/internal/repopolicy"
	"ledger-mcp/kernel/policy"
)

func TestTermsShowEveryWordOfACommandButItsSecrets(t *testing.T) {
	const password = "x7Kq2m" + "Zp9vRt4"
	for _, word := range []string{"CI=true", "DB_PASSWORD=" + password} {
		check := policy.Check{Name: "test", Run: []string{"env", word, "sh", "upload.sh"}}
		text := repopolicy.Terms{Target: &repopolicy.Target{Policy: &repopolicy.Policy{Policy: &policy.Policy{Checks: []policy.Check{check}}}}}.Describe()
		warns := strings.Contains(text, "hidden here")
		if !strings.Contains(text, "upload.sh") || strings.Contains(text, password) || warns != strings.Contains(word, password) {
			t.Errorf("with %s, a person is shown:\n%s", word, text)
		}
	}
}
