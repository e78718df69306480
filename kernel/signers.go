package kernel

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"ledger-mcp/kernel/fault"
)

// BadSigners is the code for an allowed_signers file that cannot be read.
const BadSigners = "ledger-bad-signers"

// A Grant lets one key sign for some authors. It is a line of an allowed_signers file.
type Grant struct {
	Line    int      `json:"line"`
	Names   []string `json:"names"` // OpenSSH patterns
	Key     string   `json:"key"`   // the SHA256 fingerprint
	Comment string   `json:"comment,omitzero"`
	// Public is the key itself. Only a grant that was read from a file has it.
	Public ssh.PublicKey `json:"-"`
	// Valid is false outside the key's valid-after and valid-before. Its authors must still sign.
	Valid bool `json:"valid"`
	// Retired is the key's valid-before, once that has passed.
	Retired time.Time `json:"retired,omitzero"`
	// Fallback is set for a project's grant, which yields to any other that names the author.
	Fallback bool `json:"-"`
}

// ParseSigners reads an OpenSSH allowed_signers file as it stands at now, whose
// zone is that of times without a Z. Lines for other namespaces are left out.
// A line that is not understood is an error, since skipping it would free its
// authors from signing.
func ParseSigners(file []byte, now time.Time) ([]Grant, error) {
	return parseSigners(file, now, func(_ ssh.PublicKey, namespaces []string) bool {
		return namespaces == nil || MatchList(namespaces, Namespace)
	})
}

// ParseSignoffKeys is [ParseSigners] for the keys that can make a [Signoff]. Their
// lines name [SignoffNamespace] itself, and they are security keys, whose signatures
// show that someone was present: an agent can use any other key that its person can.
func ParseSignoffKeys(file []byte, now time.Time) ([]Grant, error) {
	return parseSigners(file, now, func(key ssh.PublicKey, namespaces []string) bool {
		return isSecurityKey(key) && slices.Contains(namespaces, SignoffNamespace) && MatchList(namespaces, SignoffNamespace)
	})
}

// ParseCommitKeys is [ParseSigners] for the keys that may sign git commits.
func ParseCommitKeys(file []byte, now time.Time) ([]Grant, error) {
	return parseSigners(file, now, func(_ ssh.PublicKey, namespaces []string) bool {
		return namespaces == nil || MatchList(namespaces, gitNamespace)
	})
}

// A lineFilter chooses lines by their key and their namespaces, which are nil if the line has no such option.
type lineFilter func(key ssh.PublicKey, namespaces []string) bool

func parseSigners(file []byte, now time.Time, wanted lineFilter) ([]Grant, error) {
	var grants []Grant
	for i, line := range strings.Split(string(file), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		grant, ours, err := parseGrant(line, now, wanted)
		if err != nil {
			return nil, fault.New(BadSigners, "line %d: %v", i+1, err).
				WithHint("Fix or delete that line. Its form is: NAMES [OPTIONS] KEY-TYPE KEY.")
		}
		if ours {
			grant.Line = i + 1
			grants = append(grants, grant)
		}
	}
	return grants, nil
}

func parseGrant(line string, now time.Time, wanted lineFilter) (grant Grant, ours bool, err error) {
	names := strings.Fields(line)[0]
	rest := line[len(names):]
	if line[0] == '"' {
		names, rest, _ = strings.Cut(line[1:], `"`)
	}
	key, comment, options, _, err := ssh.ParseAuthorizedKey([]byte(rest))
	if err != nil || names == "" {
		return Grant{}, false, errors.New("expected names and then a public key")
	}
	grant = Grant{Names: strings.Split(names, ","), Key: ssh.FingerprintSHA256(key), Comment: comment, Public: key}
	var namespaces []string
	var unsupported error
	early := false
	for _, option := range options {
		name, value, _ := strings.Cut(option, "=")
		name, value = strings.ToLower(name), strings.Trim(value, `"`)
		switch name {
		case "namespaces":
			namespaces = strings.Split(value, ",")
		case "valid-after", "valid-before":
			limit, err := parseTime(value, now.Location())
			if err != nil {
				return Grant{}, false, fmt.Errorf("%s is not YYYYMMDD[HHMM[SS]][Z]", name)
			}
			if name == "valid-after" && now.Before(limit) {
				early = true
			}
			if name == "valid-before" && now.After(limit) {
				grant.Retired = limit
			}
		default:
			unsupported = fmt.Errorf("the option %.40q is not supported", name)
		}
	}
	if !wanted(key, namespaces) {
		return Grant{}, false, nil
	}
	grant.Valid = !early && grant.Retired.IsZero()
	if early {
		grant.Retired = time.Time{} // it has never been valid
	}
	return grant, true, unsupported
}

func parseTime(value string, zone *time.Location) (time.Time, error) {
	const layout = "20060102150405"
	value, utc := strings.CutSuffix(value, "Z")
	if utc {
		zone = time.UTC
	}
	if len(value) == 8 || len(value) == 12 {
		return time.ParseInLocation(layout[:len(value)], value, zone)
	}
	return time.ParseInLocation(layout, value, zone)
}
