version: "2"

run:
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocognit
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - reassign
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    reassign:
      patterns: [".*"]
    depguard:
      rules:
        kernel-is-pure:
          files: ["**/kernel/**", "!$test"]
          deny:
            - {pkg: os, desc: "file contents and settings come in as arguments"}
            - {pkg: io/ioutil, desc: "file contents come in as arguments"}
            - {pkg: path/filepath, desc: "rules must not depend on the host; use path"}
            - {pkg: syscall, desc: "the kernel makes no system calls"}
            - {pkg: golang.org/x/sys, desc: "the kernel makes no system calls"}
            - {pkg: net$, desc: "the kernel has no network"}
            - {pkg: net/http, desc: "the kernel has no network"}
            - {pkg: database/sql, desc: "storage is passed in"}
            - {pkg: crypto/rand, desc: "randomness comes in as an argument"}
            - {pkg: math/rand, desc: "randomness comes in as an argument"}
            - {pkg: log, desc: "the kernel returns what it has to say"}
            - {pkg: ledger-mcp/internal, desc: "imports point from internal to kernel"}
            - {pkg: ledger-mcp/tools, desc: "imports point from tools to kernel"}
        internal-is-below-tools:
          files: ["**/internal/**", "!$test", "!**/internal/dev/bench/**"]
          deny:
            - {pkg: ledger-mcp/tools, desc: "imports point from tools to internal"}
        sql-in-one-package:
          files: ["$all", "!$test", "!**/internal/journal/**"]
          deny:
            - {pkg: database/sql, desc: "SQL lives in internal/journal"}
            - {pkg: modernc.org/sqlite, desc: "SQL lives in internal/journal"}
            - {pkg: github.com/jackc/pgx, desc: "SQL lives in internal/journal"}
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker|Local|LoadLocation)$
          msg: time comes into the kernel as an argument
        - pattern: ^(fmt\.Print(f|ln)?|print|println)$
          msg: the kernel returns what it has to say
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: ^kernel/
      - linters: [staticcheck] # it does not know this option of the JSON library
        text: unknown `embed` tag option
      - linters: [forbidigo]
        path: _test\.go$

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [ledger-mcp]
