package sandbox

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// pathVariables name a toolchain or trusted certificates. A job gets them, and can read what they name.
var pathVariables = []string{
	"GOROOT", "JAVA_HOME", "RUSTUP_HOME", "PYENV_ROOT", "RBENV_ROOT", "NVM_DIR", "VOLTA_HOME", "ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT",
}

// plainVariables are passed on as they are. The second line is what Windows programs need to start.
var plainVariables = []string{
	"LANG", "LC_ALL", "TZ", "USER", "LOGNAME", "RUSTUP_TOOLCHAIN", "PYENV_VERSION",
	"SystemRoot", "SystemDrive", "ComSpec", "PATHEXT", "ProgramFiles",
}

// networkVariables say how to reach a package registry. They are passed on unless they hold a login.
var networkVariables = []string{
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy", "GOPROXY", "npm_config_registry", "NPM_CONFIG_REGISTRY", "PIP_INDEX_URL",
}

// cacheVariables send each tool's cache to a folder of [Folders.Cache], since HOME is not kept.
var cacheVariables = [][2]string{
	{"XDG_CACHE_HOME", "xdg"}, {"GOCACHE", "go-build"}, {"GOMODCACHE", "go-mod"}, {"GOPATH", "go"}, {"npm_config_cache", "npm"},
	{"YARN_GLOBAL_FOLDER", "yarn"}, {"PNPM_HOME", "pnpm"}, {"PIP_CACHE_DIR", "pip"}, {"CARGO_HOME", "cargo"}, {"GRADLE_USER_HOME", "gradle"},
}

// environment returns all the variables of a job that sees its folders as f.
// Of two with one name the later counts, so passed cannot move the job's folders.
func (h *host) environment(f Folders, temp string, passed []string) []string {
	env := []string{"NO_COLOR=1", "TERM=dumb"}
	for _, name := range pathVariables {
		if path := resolve(os.Getenv(name)); h.canRead(path) {
			env = append(env, name+"="+path)
		}
	}
	for _, name := range slices.Concat(plainVariables, networkVariables, passed) {
		value, set := os.LookupEnv(name)
		login := slices.Contains(networkVariables, name) && strings.Contains(value, "@")
		if set && !isOurs(name) && (!login || slices.Contains(passed, name)) {
			env = append(env, name+"="+value)
		}
	}
	for _, cache := range cacheVariables {
		env = append(env, cache[0]+"="+filepath.Join(f.Cache(), cache[1]))
	}
	if runtime.GOOS == "windows" {
		env = append(env, "USERPROFILE="+f.Home(), "APPDATA="+f.Home(), "LOCALAPPDATA="+f.Cache(), "TEMP="+temp, "TMP="+temp)
	}
	return append(env, "PATH="+strings.Join(h.path, string(filepath.ListSeparator)), "HOME="+f.Home(), "TMPDIR="+temp, "PWD="+f.Work(),
		"GIT_CEILING_DIRECTORIES="+string(f))
}

// isOurs reports whether a variable could hold our signing key or lead to one. No job gets it, even if asked.
func isOurs(name string) bool {
	name = strings.ToUpper(name)
	return strings.HasPrefix(name, "LEDGER_MCP_") || name == "SSH_AUTH_SOCK"
}
