package secret

import (
	"slices"
	"strings"
)

// This file judges an assignment: its name, and whether its value fits that name.

// A role is what a name says about its value.
type role int

const (
	harmless role = iota
	maybeKey      // key, SORT_KEY: secret only if the value is random
	token         // api_key, authToken
	password      // DB_PASSWORD, client_secret: people choose these, so words count
)

// roleOf judges a name by its last word, so max_tokens and token_url are harmless.
func roleOf(name string) role {
	var words []string
	for w := range pieces(name) {
		if !isDigit(w[0]) {
			words = append(words, strings.ToLower(w))
		}
	}
	// DB_PASSWORD_PROD and SECRET_KEY_BASE end in a qualifier.
	if n := len(words); n > 1 && slices.Contains([]string{"base", "prod", "production", "staging", "dev", "live", "value"}, words[n-1]) {
		words = words[:n-1]
	}
	if len(words) == 0 {
		return harmless
	}
	if n := len(words); n > 2 && words[n-2] == "key" && words[n-1] == "data" { // client-key-data
		words = words[:n-1]
	}
	last, before := words[len(words)-1], ""
	if len(words) > 1 {
		before = words[len(words)-2]
	}
	if stem, ok := strings.CutSuffix(last, "key"); ok && stem != "" {
		last, before = "key", stem
	}
	switch {
	case last == "key":
		return keyRole(before)
	case slices.Contains([]string{"page", "next", "continuation", "sync", "cancellation", "key"}, before) && last == "token":
		return harmless
	case strings.HasSuffix(last, "token"), last == "credential", last == "credentials":
		return token
	case last == "pass" && some(name, isLower) && !listed(" db database admin root user smtp mail redis auth ", before):
		return maybeKey // first_pass, renderPass
	case last == "auth", before == "" && (last == "pass" || name == "PWD"):
		return maybeKey
	case strings.HasSuffix(last, "password"), strings.HasSuffix(last, "secret"),
		isRedisPassword(last), last == "passwd", last == "passphrase", last == "pass", last == "pwd", last == "pw" && before != "":
		return password
	case last == "pat", last == "keys" && keyRole(before) == token, isQualified(words):
		return maybeKey
	}
	return harmless
}

// isQualified reports whether a secret's name goes on to say whose it is, as API_KEY_OPENAI does.
func isQualified(words []string) bool {
	n := len(words)
	if n < 2 || listed(" id ids sha hash digest checksum fingerprint address addr name arn version prefix pattern regex chars alphabet ", words[n-1]) {
		return false
	}
	return listed(" token secret password apikey ", words[n-2]) || n > 2 && words[n-2] == "key" && keyRole(words[n-3]) == token
}

// keyRole judges a name that ends in "key" by the word before that.
func keyRole(kind string) role {
	switch kind {
	case "api", "access", "secret", "private", "auth", "signing", "encryption", "master",
		"account", "app", "client", "license", "service", "admin", "subscription":
		return token
	case "public", "pub", "publishable", "cache", "idempotency", "site", "host", "gpg":
		return harmless
	}
	return maybeKey
}

func (a assignment) isSecret() bool {
	return a.fitsRole() && !isPlaceholder(a.value) && !isLocation(a.value) && !isVersion(a.value) && !a.isCode()
}

// fitsRole reports whether the value looks like the kind of secret that the name suggests.
func (a assignment) fitsRole() bool {
	v := a.value
	if a.role == maybeKey {
		// A plain "key" in code or data is far more often a map's key or a test vector.
		shouted := !some(a.name, isLower) && strings.Contains(a.name, "_")
		if strings.HasSuffix(a.name, "_PAT") && !all(v, isName) { // a pattern, and no personal access token
			return false
		}
		return (shouted || strings.TrimPrefix(a.name, "_") == "auth" && a.quoted) && isRandom(v) && !isUUID(v)
	}
	if a.form == argument {
		return a.quoted && !isUUID(v) && (isRandom(v) || (a.role == password || len(v) >= 2*minRandom) && !some(a.name, isLower) && isGenerated(v))
	}
	if isUUID(v) {
		return a.form != code && !strings.EqualFold(a.name, "token")
	}
	if isRandom(v) {
		return true
	}
	if a.role == password {
		return isGenerated(v) || a.isChosenPassword()
	}
	if len(v) < minToken || strings.Contains(v, " ") || isStandIn(v) {
		return false
	}
	switch a.form {
	case env:
		return !isExpression(v) && some(v, isLetter)
	case config:
		return isMixed(v) && (a.quoted || !isWordy(v)) || a.quoted && len(v) >= 20 && all(v, isLetter) && !isWordy(v)
	}
	return a.quoted && isMixed(v) && len(v) >= 12 && !isWordy(v)
}

// isCode reports whether the value is an expression, a constant or a variable.
func (a assignment) isCode() bool {
	if a.quoted || a.form == env {
		return false
	}
	v := a.value
	if digits, ok := strings.CutPrefix(strings.TrimPrefix(v, "-"), "0x"); ok && len(digits) <= 16 {
		return true
	}
	variable := all(v, isWord) && !isDigit(v[0]) && !all(v, isHex)
	if a.role == password && !a.program && isGenerated(v) && !isSelector(v) {
		return isCall(v) && among(v[len(v)-1], ")]") && isWordy(v[:strings.IndexAny(v, "([{<")])
	}
	return isExpression(v) || a.program && (!isGenerated(v) || !isMixed(v) || !all(v, isToken)) || a.form == code && isStandIn(strings.TrimRight(v, ")]}")) ||
		variable && (a.listed && len(v) < 24 || a.role != password && len(v) < 28 && wordiness(v) > -16)
}

// isNoType reports whether the value is capitalised words that do not end as the name of a type would.
func (a assignment) isNoType() bool {
	if !isUpper(a.value[0]) || !all(a.value, isLetter) || !some(a.value, isLower) {
		return false
	}
	words := slices.Collect(pieces(a.value))
	last := strings.ToLower(words[len(words)-1])
	const endings = " str string text bytes buffer type field input ref reference hash value data config option options schema key source provider selector "
	return !listed(endings, last) && !strings.Contains(strings.ToLower(a.name), last)
}

// isChosenPassword reports whether the value could be a password that a person made up.
func (a assignment) isChosenPassword() bool {
	v := a.value
	switch {
	case strings.HasPrefix(a.name, "--") && some(v, isLetter) && isStandIn(v): // a manual's --password=secret123
		return false
	case strings.Contains(v, " "): // a passphrase, unless it reads as a label or a sentence
		return a.form == env || a.form == config && strings.Count(v, " ") >= 2 && all(v, func(c byte) bool { return isLower(c) || isDigit(c) || c == ' ' })
	case a.form == env:
		return a.quoted || !isCall(v)
	case a.form == config && a.quoted:
		return true
	case a.form == config: // unless it is a variable or a type, in a language that looks like YAML
		return some(v, isDigit) || !some(v, isUpper) && !strings.Contains(v, "_") && len(v) >= minToken || !all(v, isName) || a.colon && a.isNoType()
	}
	return isMixed(v) && (a.quoted || !all(v, isWord) || !some(v, isUpper) && !strings.Contains(v, "_"))
}
