package clients

import (
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// An environment is which of its own variables a client gives a server. The zero value gives all.
type environment struct {
	// gives reports whether a server gets a variable that its entry does not name.
	gives func(name, value string) bool
	// forward is what our entry names, and key is where.
	forward []string
	key     string
}

func codexEnvironment() environment {
	given := []string{"HOME", "LOGNAME", "PATH", "SHELL", "USER", "LANG", "LC_ALL", "TERM", "TMPDIR", "TZ", "SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO"}
	if runtime.GOOS == "windows" {
		given = append(given, "PATHEXT", "COMSPEC", "SYSTEMROOT", "SYSTEMDRIVE", "USERNAME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "TEMP", "TMP")
	}
	return environment{
		gives: func(name, _ string) bool { return slices.Contains(given, strings.ToUpper(name)) },
		// What git and ssh need to reach a mirror as they do in a shell, and where the clients that we start keep their sign-in.
		forward: []string{
			"SSH_AUTH_SOCK", "GIT_SSH", "GIT_SSH_COMMAND", "GIT_CONFIG_GLOBAL", "XDG_CONFIG_HOME", "DBUS_SESSION_BUS_ADDRESS", "SSL_CERT_DIR",
			"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy", "CODEX_HOME", "CLAUDE_CONFIG_DIR",
		},
		key: "env_vars",
	}
}

// geminiEnvironment leaves out what looks like a secret, by its name or as a URL with a password.
// A proxy is not forwarded: Gemini CLI would give an unset one as empty, which turns off its other spelling.
func geminiEnvironment() environment {
	return environment{
		gives: func(name, value string) bool {
			secret, _ := regexp.MatchString(`(?i)^[^=]*(TOKEN|SECRET|PASSW|KEY|AUTH|CRED|PRIVATE|CERT)|://[^:\s]+:[^@\s]+@`, name+"="+value)
			return !secret || strings.HasPrefix(name, "GIT_CONFIG_")
		},
		forward: []string{"SSH_AUTH_SOCK"},
		key:     "env",
	}
}

// Unforwarded returns the variables that a server needs, and that the client withholds from an entry.
func (c Client) Unforwarded(e Entry) []string {
	return slices.DeleteFunc(slices.Clone(c.environment.forward), func(name string) bool {
		_, set := e.Env[name]
		return set || slices.Contains(e.Forward, name)
	})
}

// ForwardKey returns the key of an entry that names the variables to pass on, or "" if the client passes all.
func (c Client) ForwardKey() string { return c.environment.key }

// ServerEnvironment returns the NAME=value pairs that an entry's server gets from a client that has own.
func (c Client) ServerEnvironment(e Entry, own []string) []string {
	env := slices.DeleteFunc(slices.Clone(own), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return c.environment.gives != nil && !c.environment.gives(name, value) && !slices.Contains(e.Forward, name)
	})
	for name, value := range e.Env {
		env = append(env, name+"="+value)
	}
	return env
}
